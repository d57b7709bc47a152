package dev.drover.server.api.lockspace;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Json;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import dev.drover.protocol.api.lockspace.LeaseSpec;
import dev.drover.protocol.api.lockspace.LeaseUse;
import dev.drover.protocol.api.lockspace.LeaseView;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.UserList;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Futures;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.StaleHosts;
import dev.drover.server.api.read.Workloads;
import dev.drover.server.auth.Caller;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.lockspace.HostLockspace;
import dev.drover.server.lockspace.Leases;
import dev.drover.server.lockspace.Lockspace;
import dev.drover.server.lockspace.LockspaceCommand;
import dev.drover.server.runtime.EntityRouter;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** {@code /v1/leases}. The holders are those that hosts have reported, so no read waits for a disk. */
public final class LeaseRoutes implements Resource {
    private final LockspaceRoutes lockspaces;
    private final MemberRoutes members;
    private final HostRoutes hosts;
    private final Lists lists;
    private final SiteRules rules;
    private final EntityRouter entities;

    public LeaseRoutes(
            LockspaceRoutes lockspaces,
            MemberRoutes members,
            HostRoutes hosts,
            Lists lists,
            SiteRules rules,
            EntityRouter entities) {
        this.rules = rules;
        this.lockspaces = lockspaces;
        this.members = members;
        this.hosts = hosts;
        this.lists = lists;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("createLease", "POST /v1/leases", Access.OPERATOR)
                        .summary("Format a lease, or adopt one")
                        .takes(Body.json(LeaseSpec.class))
                        .gives(201, Body.json(LeaseView.class))
                        .to(this::create),
                Route.of("listLeases", "GET /v1/leases", Access.VIEWER)
                        .summary("List leases")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(LeaseView.class))
                        .to(this::list),
                Route.of("showLease", "GET /v1/leases/{lockspace}/{name}", Access.VIEWER)
                        .summary("Show a lease, with its holders")
                        .gives(200, Body.json(LeaseView.class))
                        .to(this::show),
                Route.of("setLeaseUsers", "POST /v1/leases/{lockspace}/{name}/set-users", Access.OPERATOR)
                        .summary("Say whose work may take a lease")
                        .takes(Body.json(UserList.class))
                        .gives(200, Body.json(LeaseView.class))
                        .to(this::setUsers),
                Route.of("deleteLease", "DELETE /v1/leases/{lockspace}/{name}", Access.OPERATOR)
                        .summary("Forget a lease that no job or VM names")
                        .to(this::delete));
    }

    CompletableFuture<LeaseView> create(Call call) {
        LeaseSpec spec = call.body(LeaseSpec.class).checked();
        LeaseName name = LeaseName.parse(spec.name());
        LeaseArea area =
                spec.path() == null ? null : new LeaseArea(spec.path(), requireNonNullElse(spec.offsetBytes(), 0L));
        return rules.requireKnown(spec.users())
                .thenCompose(known -> LockspaceRoutes.read(name.lockspace(), entities))
                .thenCompose(lockspace -> preparer(lockspace, spec.host()))
                .thenCompose(host -> entities.command(
                        Address.lockspace(name.lockspace()),
                        call.signed(
                                new LockspaceCommand.AddLease(name.name(), area, spec.adopt(), host, spec.users()))))
                .thenCompose(asked -> lockspaces.prepared(
                        name.lockspace(),
                        lockspace -> requireNonNull(lockspace.leases().byName().get(name.name()))
                                .preparation()))
                .thenCompose(lockspace -> show(lockspace, name.name()));
    }

    /** Work that names it already goes on. */
    CompletableFuture<LeaseView> setUsers(Call call) {
        List<String> users = call.body(UserList.class).checked().users();
        return rules.requireKnown(users)
                .thenCompose(known -> change(call, new LockspaceCommand.SetLeaseUsers(call.path("name"), users)))
                .thenCompose(changed -> show(call));
    }

    CompletableFuture<Void> delete(Call call) {
        return show(call)
                .thenCompose(lease -> lists.fresh(
                        catalog -> catalog.anyNaming("\"lease\":" + Json.write(lease.name()), Workloads.UNFINISHED)))
                .thenCompose(user -> {
                    if (user.isPresent()) {
                        Address work = Address.parse(user.get());
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "The lease is named by " + work.type() + " " + work.id() + ".",
                                        "End or delete that first.")
                                .exception();
                    }
                    return change(call, new LockspaceCommand.DeleteLease(call.path("name")));
                })
                .thenAccept(deleted -> {});
    }

    private CompletableFuture<State> change(Call call, LockspaceCommand command) {
        return LockspaceRoutes.read(call.path("lockspace"), entities)
                .thenCompose(lockspace -> entities.command(Address.lockspace(lockspace.name()), call.signed(command)));
    }

    private CompletableFuture<String> preparer(Lockspace lockspace, @Nullable String named) {
        if (named != null) {
            return hosts.namedOrOnly(named)
                    .thenApply(host -> HostRoutes.up(host).name());
        }
        return hosts.known()
                .thenApply(all -> all.stream()
                        .filter(host -> host.liveness().state() == HostState.UP)
                        .filter(host -> lockspace.hostIds().containsKey(host.name())
                                || host.name().equals(lockspace.preparation().host()))
                        .max(Comparator.comparing(host ->
                                host.capacity().attributes().lockspaces().contains(lockspace.name())))
                        .map(Host::name)
                        .orElseThrow(() -> new Refusal(
                                        Refusal.Code.HOST_UNREACHABLE,
                                        "No host of the lockspace " + lockspace.name() + " is up.",
                                        "Name one that has its storage.")
                                .exception()));
    }

    CompletableFuture<Page<LeaseView>> list(Call call) {
        String after = call.after(Lists.SORT_KEY + "/" + Lists.SORT_KEY);
        int limit = call.limit();
        return StaleHosts.read(lists).thenCompose(stale -> list(after, limit, stale));
    }

    private CompletableFuture<Page<LeaseView>> list(String after, int limit, StaleHosts stale) {
        return lists.all(LockspaceRoutes.READY)
                .thenCombine(
                        members.of(null, null),
                        (all, hosts) -> Pages.of(
                                all.stream()
                                        .map(Lockspace.class::cast)
                                        .flatMap(lockspace -> lockspace
                                                .leases()
                                                .names()
                                                .map(name -> Map.entry(
                                                        new LeaseName(lockspace.name(), name).toString(), lockspace)))
                                        .filter(lease -> lease.getKey().compareTo(after) > 0)
                                        .sorted(Map.Entry.comparingByKey())
                                        .limit(limit + 1L)
                                        .map(lease -> view(
                                                lease.getValue(),
                                                LeaseName.parse(lease.getKey()).name(),
                                                hosts,
                                                stale))
                                        .toList(),
                                limit,
                                LeaseView::name));
    }

    CompletableFuture<LeaseView> show(Call call) {
        return LockspaceRoutes.read(call.path("lockspace"), entities)
                .thenCompose(lockspace -> show(lockspace, call.path("name")));
    }

    private CompletableFuture<LeaseView> show(Lockspace lockspace, String name) {
        return members.of(lockspace.name(), null)
                .thenCombine(StaleHosts.read(lists), (own, stale) -> view(lockspace, name, own, stale));
    }

    private static LeaseView view(Lockspace lockspace, String name, List<HostLockspace> members, StaleHosts stale) {
        String whole = new LeaseName(lockspace.name(), name).toString();
        Leases.Lease lease = lockspace
                .leases()
                .ready(name)
                .orElseThrow(() -> Responses.notFound("lease", whole, "See drover lease list."));
        return new LeaseView(
                whole,
                lockspace.name(),
                lease.area().path(),
                lease.area().offsetBytes(),
                lease.allowed(),
                members.stream()
                        .flatMap(member -> member.memberStatus().holdings().stream()
                                .filter(held -> held.lease().equals(whole))
                                .map(held -> new LeaseView.Holder(
                                        held.workload(),
                                        member.host(),
                                        held.shared(),
                                        held.version(),
                                        stale.ofHost(member.host()))))
                        .toList());
    }

    /** The leases that a new job or VM names, each with its area, in order of name. A lease never moves. */
    public static CompletableFuture<List<LeaseUse>> locate(
            List<LeaseUse> uses, Caller caller, SiteRules rules, EntityRouter entities) {
        return uses.isEmpty()
                ? completedFuture(uses)
                : rules.entriesFor(caller.name()).thenCompose(entries -> locate(uses, caller, entries, entities));
    }

    private static CompletableFuture<List<LeaseUse>> locate(
            List<LeaseUse> uses, Caller caller, Set<String> entries, EntityRouter entities) {
        return Futures.all(uses.stream()
                .sorted(Comparator.comparing(LeaseUse::lease))
                .map(use -> entities.read(Address.lockspace(use.name().lockspace()))
                        .thenApply(state -> {
                            Optional<Leases.Lease> lease = state instanceof Lockspace lockspace
                                    ? lockspace.leases().ready(use.name().name())
                                    : Optional.empty();
                            if (lease.isPresent()
                                    && !caller.isAtLeast(Role.OPERATOR)
                                    && entries.stream().noneMatch(lease.get().allowed()::contains)) {
                                throw new Refusal(
                                                Refusal.Code.FORBIDDEN,
                                                caller.name() + " is not a user of the lease " + use.lease() + ".",
                                                "Ask an operator to run drover lease set --users.")
                                        .exception();
                            }
                            return new LeaseUse(
                                    use.lease(),
                                    use.shared(),
                                    lease.orElseThrow(() -> Refusal.invalid(
                                                            "There is no lease '" + use.lease() + "'.",
                                                            "See drover lease list.")
                                                    .exception())
                                            .area());
                        })));
    }
}
