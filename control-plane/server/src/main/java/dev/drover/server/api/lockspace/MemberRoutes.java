package dev.drover.server.api.lockspace;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.lockspace.JoinLockspacesSpec;
import dev.drover.protocol.api.lockspace.LeaveLockspacesSpec;
import dev.drover.protocol.api.lockspace.MemberView;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Changes;
import dev.drover.server.api.read.Futures;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.StaleHosts;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import dev.drover.server.lockspace.HostLockspace;
import dev.drover.server.lockspace.Lockspace;
import dev.drover.server.lockspace.LockspaceCommand;
import dev.drover.server.lockspace.MembershipCommand;
import dev.drover.server.runtime.EntityRouter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A host's joins and leaves. However many lockspaces a request names, they all go at once. */
public final class MemberRoutes implements Resource {
    private static final String KIND = "membership";

    /** Longer than a join of a slot that a dead host left, at the default timeouts. */
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final Changes changes;
    private final HostRoutes hosts;
    private final Lists lists;
    private final EntityRouter entities;

    public MemberRoutes(Changes changes, HostRoutes hosts, Lists lists, EntityRouter entities) {
        this.changes = changes;
        this.hosts = hosts;
        this.lists = lists;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("joinLockspaces", "POST /v1/hosts/{host}/join-lockspaces", Access.OPERATOR)
                        .summary("Have a host join lockspaces")
                        .takes(Body.json(JoinLockspacesSpec.class))
                        .gives(200, Body.page(MemberView.class))
                        .to(this::join),
                Route.of("leaveLockspaces", "POST /v1/hosts/{host}/leave-lockspaces", Access.OPERATOR)
                        .summary("Have a host leave lockspaces")
                        .takes(Body.json(LeaveLockspacesSpec.class))
                        .gives(200, Body.page(MemberView.class))
                        .to(this::leave));
    }

    /** Those of one lockspace, or of one host, or all. */
    public CompletableFuture<List<HostLockspace>> of(@Nullable String lockspace, @Nullable String host) {
        return lists.all(new Filter(KIND, List.of(), lockspace, host))
                .thenApply(
                        states -> states.stream().map(HostLockspace.class::cast).toList());
    }

    CompletableFuture<Page<MemberView>> join(Call call) {
        JoinLockspacesSpec spec = call.body(JoinLockspacesSpec.class).checked();
        return hosts.read(call)
                .thenApply(host -> spec.async() ? host : HostRoutes.up(host))
                .thenCompose(host -> chosen(spec.names(), spec.all())
                        .thenCompose(all -> Futures.all(all.stream()
                                .map(lockspace -> enrol(
                                        call, lockspace, new LockspaceCommand.Enrol(host.name(), spec.hostId())))))
                        .thenCompose(enrolled -> Futures.all(enrolled.stream()
                                .map(lockspace -> entities.command(
                                        Address.membership(host.name(), lockspace.name()),
                                        call.signed(lockspace.join(host.name())))))))
                .thenCompose(asked -> outcome(asked, spec.async(), MembershipState.JOINED));
    }

    private CompletableFuture<Lockspace> enrol(Call call, Lockspace lockspace, Command enrol) {
        return entities.command(Address.lockspace(lockspace.name()), call.signed(enrol))
                .thenApply(Lockspace.class::cast);
    }

    private CompletableFuture<List<Lockspace>> chosen(@Nullable List<String> names, boolean all) {
        return all
                ? lists.all(LockspaceRoutes.READY)
                        .thenApply(states ->
                                states.stream().map(Lockspace.class::cast).toList())
                : Futures.all(
                        requireNonNull(names).stream().distinct().map(name -> LockspaceRoutes.read(name, entities)));
    }

    CompletableFuture<Page<MemberView>> leave(Call call) {
        LeaveLockspacesSpec spec = call.body(LeaveLockspacesSpec.class).checked();
        CompletableFuture<?> known = spec.all() ? completedFuture(null) : chosen(spec.names(), false);
        return known.thenCompose(exist -> hosts.read(call))
                .thenApply(host -> spec.async() || host.service().isOff() ? host : HostRoutes.up(host))
                .thenCompose(host -> of(null, host.name()))
                .thenCompose(all -> {
                    List<HostLockspace> wanted = all.stream()
                            .filter(member ->
                                    spec.all() || requireNonNull(spec.names()).contains(member.lockspace()))
                            .toList();
                    // Before any of them is told, so that a refusal leaves none half done.
                    for (HostLockspace member : wanted) {
                        if (!spec.force() && !member.memberStatus().holdings().isEmpty()) {
                            throw member.inUse().exception();
                        }
                    }
                    return Futures.all(wanted.stream()
                            .map(member -> entities.command(
                                    member.address(), call.signed(new MembershipCommand.Leave(spec.force())))));
                })
                .thenCompose(asked -> outcome(asked, spec.async(), MembershipState.LEFT));
    }

    private CompletableFuture<Page<MemberView>> outcome(List<State> asked, boolean async, MembershipState goal) {
        return Futures.all(asked.stream()
                        .map(HostLockspace.class::cast)
                        .map(member -> async ? completedFuture(member) : settled(member, goal)))
                .thenCombine(
                        async ? StaleHosts.read(lists) : completedFuture(StaleHosts.NONE),
                        (members, stale) -> new Page<>(
                                members.stream()
                                        .map(member -> member.view(null, stale.ofHost(member.host()), Instant.now()))
                                        .toList(),
                                null));
    }

    private CompletableFuture<HostLockspace> settled(HostLockspace asked, MembershipState goal) {
        Predicate<HostLockspace> overtaken =
                member -> member.wanted().member() != asked.wanted().member();
        return changes.await(
                        KIND,
                        asked.address().id(),
                        () -> entities.read(asked.address()),
                        state -> state instanceof HostLockspace member
                                && (member.memberStatus().state() == goal
                                        || member.memberStatus().state() == MembershipState.FAILED
                                        || overtaken.test(member)),
                        PATIENCE)
                .thenApply(HostLockspace.class::cast)
                .thenApply(member -> {
                    if (member.memberStatus().state() == goal) {
                        return member;
                    } else if (goal == MembershipState.LEFT
                            && member.memberStatus().state() == MembershipState.JOINED) {
                        throw member.inUse().exception();
                    }
                    throw new Refusal(
                                    Refusal.Code.WRONG_STATE,
                                    "In " + member.lockspace() + ", " + member.host()
                                            + (member.memberStatus().state() == MembershipState.FAILED
                                                    ? " has failed: "
                                                            + member.memberStatus()
                                                                    .reason()
                                                    : " is "
                                                            + member.memberStatus()
                                                                    .state() + "."),
                                    overtaken.test(member)
                                            ? "Someone has since asked for the opposite."
                                            : "It goes on trying; see drover lockspace show " + member.lockspace()
                                                    + ".")
                            .exception();
                });
    }
}
