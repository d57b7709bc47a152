package dev.drover.server.api.lockspace;

import static java.util.Objects.requireNonNull;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.lockspace.FencingSpec;
import dev.drover.protocol.api.lockspace.LeaseName;
import dev.drover.protocol.api.lockspace.LockspaceSpec;
import dev.drover.protocol.api.lockspace.LockspaceView;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Changes;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.StaleHosts;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.lockspace.DiskPicture;
import dev.drover.server.lockspace.HostLockspace;
import dev.drover.server.lockspace.Lockspace;
import dev.drover.server.lockspace.LockspaceCommand;
import dev.drover.server.lockspace.Preparation;
import dev.drover.server.lockspace.ReceivedScan;
import dev.drover.server.runtime.EntityRouter;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code /v1/lockspaces}. */
public final class LockspaceRoutes implements Resource {
    static final String KIND = "lockspace";
    static final Filter READY = new Filter(KIND, List.of("ready"), null, null);

    private final Changes changes;
    private final MemberRoutes members;
    private final HostRoutes hosts;
    private final Lists lists;
    private final Telemetry telemetry;
    private final EntityRouter entities;

    public LockspaceRoutes(
            Changes changes,
            MemberRoutes members,
            HostRoutes hosts,
            Lists lists,
            Telemetry telemetry,
            EntityRouter entities) {
        this.changes = changes;
        this.members = members;
        this.hosts = hosts;
        this.lists = lists;
        this.telemetry = telemetry;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("createLockspace", "POST /v1/lockspaces", Access.OPERATOR)
                        .summary("Format a lockspace, or adopt one")
                        .takes(Body.json(LockspaceSpec.class))
                        .gives(201, Body.json(LockspaceView.class))
                        .to(this::create),
                Route.of("listLockspaces", "GET /v1/lockspaces", Access.VIEWER)
                        .summary("List lockspaces")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(LockspaceView.class))
                        .to(this::list),
                Route.of("showLockspace", "GET /v1/lockspaces/{name}", Access.VIEWER)
                        .summary("Show a lockspace, with its members and its latest scan")
                        .gives(200, Body.json(LockspaceView.class))
                        .to(this::show),
                Route.of("lockspaceEvents", "GET /v1/lockspaces/{name}/events", Access.VIEWER)
                        .summary("A lockspace's history, with its hosts' joins, leaves and failures")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(this::events),
                Route.of("deleteLockspace", "DELETE /v1/lockspaces/{name}", Access.OPERATOR)
                        .summary("Forget a lockspace that has no leases and no hosts")
                        .to(this::delete),
                Route.of("setFencing", "POST /v1/lockspaces/{name}/set-fencing", Access.OPERATOR)
                        .summary("Say whether takeover needs a watchdog")
                        .takes(Body.json(FencingSpec.class))
                        .gives(200, Body.json(LockspaceView.class))
                        .to(this::setFencing));
    }

    CompletableFuture<LockspaceView> create(Call call) {
        LockspaceSpec spec = call.body(LockspaceSpec.class).checked();
        return hosts.namedOrOnly(spec.host())
                .thenCompose(host -> entities.command(
                        Address.lockspace(spec.name()),
                        call.signed(new LockspaceCommand.Create(
                                spec, HostRoutes.up(host).name()))))
                .thenCompose(asked -> prepared(spec.name(), Lockspace::preparation))
                .thenCompose(this::view);
    }

    /** Waits for one of the lockspace's preparations, each of which has a deadline, and fails with its failure. */
    CompletableFuture<Lockspace> prepared(String name, Function<Lockspace, Preparation> which) {
        return changes.await(
                        KIND,
                        name,
                        () -> entities.read(Address.lockspace(name)),
                        state -> !which.apply((Lockspace) state).isUnderWay(),
                        Duration.ofSeconds(90))
                .thenApply(state -> {
                    Preparation preparation = which.apply((Lockspace) state);
                    if (preparation.isUnderWay()) {
                        throw new Refusal(
                                        Refusal.Code.UNAVAILABLE,
                                        "Host " + preparation.host() + " is still at it.",
                                        "Try again shortly.")
                                .exception();
                    } else if (preparation.failure() != null) {
                        throw Refusal.invalid("On " + preparation.host() + ":", preparation.failure())
                                .exception();
                    }
                    return (Lockspace) state;
                });
    }

    CompletableFuture<Page<LockspaceView>> list(Call call) {
        return lists.page(call, READY)
                .thenCompose(page -> members.of(null, null)
                        .thenCompose(all -> telemetry
                                .scans(all.stream().map(HostLockspace::host))
                                .thenCombine(
                                        StaleHosts.readAfterList(lists),
                                        (scans, stale) ->
                                                Pages.map(page, state -> view((Lockspace) state, all, scans, stale)))));
    }

    CompletableFuture<LockspaceView> show(Call call) {
        return read(call.path("name"), entities).thenCompose(this::view);
    }

    CompletableFuture<Page<EventView>> events(Call call) {
        return read(call.path("name"), entities)
                .thenCompose(lockspace ->
                        lists.historyOfLockspace(call, lockspace.summary().id()));
    }

    CompletableFuture<LockspaceView> setFencing(Call call) {
        Command set =
                new LockspaceCommand.SetFencing(call.body(FencingSpec.class).softwareFence());
        return read(call.path("name"), entities)
                .thenCompose(known -> entities.command(Address.lockspace(known.name()), call.signed(set)))
                .thenCompose(state -> view((Lockspace) state));
    }

    CompletableFuture<Void> delete(Call call) {
        return read(call.path("name"), entities)
                .thenCompose(known -> members.of(known.name(), null))
                .thenCompose(own -> {
                    for (HostLockspace member : own) {
                        if (member.wanted().member() || member.memberStatus().state() != MembershipState.LEFT) {
                            throw new Refusal(
                                            Refusal.Code.IN_USE,
                                            member.host() + " has not left " + member.lockspace() + ".",
                                            "Run drover lockspace leave for each of its hosts first.")
                                    .exception();
                        }
                    }
                    return entities.command(
                            Address.lockspace(call.path("name")), call.signed(new LockspaceCommand.Delete()));
                })
                .thenAccept(deleted -> {});
    }

    static CompletableFuture<Lockspace> read(String name, EntityRouter entities) {
        return entities.read(Address.lockspace(LeaseName.part("The lockspace's name", name)))
                .thenApply(state -> {
                    if (!(state instanceof Lockspace lockspace)
                            || !lockspace.preparation().isReady()) {
                        throw Responses.notFound(KIND, name, "See drover lockspace list.");
                    }
                    return lockspace;
                });
    }

    private CompletableFuture<LockspaceView> view(Lockspace lockspace) {
        return members.of(lockspace.name(), null)
                .thenCompose(own -> telemetry
                        .scans(own.stream().map(HostLockspace::host))
                        .thenCombine(
                                StaleHosts.readAfterList(lists), (scans, stale) -> view(lockspace, own, scans, stale)));
    }

    private static LockspaceView view(
            Lockspace lockspace,
            List<HostLockspace> all,
            Map<String, Map<String, ReceivedScan>> scans,
            StaleHosts stale) {
        Instant now = Instant.now();
        List<HostLockspace> own = all.stream()
                .filter(member -> member.lockspace().equals(lockspace.name())
                        && lockspace.hostIds().containsKey(member.host()))
                .sorted(Comparator.comparingInt(member -> member.terms().hostId()))
                .toList();
        Function<HostLockspace, @Nullable ReceivedScan> latest =
                member -> scans.getOrDefault(member.host(), Map.of()).get(lockspace.name());
        DiskPicture disk = own.stream()
                .filter(member ->
                        member.memberStatus().state() == MembershipState.JOINED && latest.apply(member) != null)
                .min(Comparator.comparing((HostLockspace member) -> stale.ofHost(member.host()) != null)
                        .thenComparingLong(
                                member -> requireNonNull(latest.apply(member)).renewalAgeMillis(now)))
                .map(member -> DiskPicture.of(
                        requireNonNull(latest.apply(member)),
                        stale.ofHost(member.host()),
                        lockspace.format().ioTimeoutSeconds(),
                        now))
                .orElse(DiskPicture.NONE);
        LockspaceSpec spec = lockspace.spec();
        return new LockspaceView(
                lockspace.name(),
                spec.path(),
                spec.area().offsetBytes(),
                lockspace.format().geometry(),
                lockspace.format().ioTimeoutSeconds(),
                spec.watchdog(),
                lockspace.softwareFence(),
                (int) lockspace.leases().names().count(),
                own.stream()
                        .map(member -> member.view(latest.apply(member), stale.ofHost(member.host()), now))
                        .toList(),
                disk.hosts(),
                disk.observedAt(),
                disk.staleReason());
    }
}
