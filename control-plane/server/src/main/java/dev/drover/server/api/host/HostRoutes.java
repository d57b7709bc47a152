package dev.drover.server.api.host;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.HostDrain;
import dev.drover.protocol.api.host.HostNote;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.host.HostView;
import dev.drover.protocol.api.host.LabelChange;
import dev.drover.server.agentlink.Waker;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.auth.HostEnrolment;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.host.Host;
import dev.drover.server.host.HostCommand;
import dev.drover.server.policy.assignment.Policies;
import dev.drover.server.runtime.EntityRouter;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code /v1/hosts}. What was heard lately comes from the links' memory, never from a host. */
public final class HostRoutes implements Resource {
    public static final String KIND = "host";

    /** All but those that were removed. */
    static final List<String> LISTED =
            Arrays.stream(HostState.values()).map(Object::toString).toList();

    private final Lists lists;
    private final Telemetry telemetry;
    private final EntityRouter entities;
    private final HostEnrolment enrolment;
    private final Waker waker;

    private final Inventory inventory;

    public HostRoutes(
            Inventory inventory,
            Lists lists,
            Telemetry telemetry,
            EntityRouter entities,
            HostEnrolment enrolment,
            Waker waker) {
        this.waker = waker;
        this.enrolment = enrolment;
        this.inventory = inventory;
        this.lists = lists;
        this.telemetry = telemetry;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("listHosts", "GET /v1/hosts", Access.VIEWER)
                        .summary("List hosts")
                        .query(Parameter.LIMIT, Parameter.CURSOR, Parameter.STATE)
                        .gives(200, Body.page(HostView.class))
                        .to(this::list),
                Route.of("showHost", "GET /v1/hosts/{host}", Access.VIEWER)
                        .summary("Show a host")
                        .gives(200, Body.json(HostView.class))
                        .to(call -> show(call.path("host"))),
                Route.of("hostEvents", "GET /v1/hosts/{host}/events", Access.VIEWER)
                        .summary("A host's history")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(this::events),
                Route.of("drainHost", "POST /v1/hosts/{host}/drain", Access.OPERATOR)
                        .summary("Give a host no more work, and perhaps evict what is left at a deadline")
                        .mayTake(Body.json(HostDrain.class))
                        .gives(200, Body.json(HostView.class))
                        .to(this::drain),
                Route.of("resumeHost", "POST /v1/hosts/{host}/resume", Access.OPERATOR)
                        .summary("End a host's drain, and forgive its failed launches")
                        .gives(200, Body.json(HostView.class))
                        .to(call -> act(call, new HostCommand.Resume())),
                Route.of("wakeHost", "POST /v1/hosts/{host}/wake", Access.OPERATOR)
                        .summary("Wake a host that is asleep or down")
                        .gives(200, Body.json(HostView.class))
                        .to(this::wake),
                Route.of("declareHostOff", "POST /v1/hosts/{host}/declare-off", Access.OPERATOR)
                        .summary("Vouch that a silent host is powered off, so that its work is over")
                        .gives(200, Body.json(HostView.class))
                        .to(call -> act(
                                call, new HostCommand.DeclareOff(call.caller().name()))),
                Route.of("removeHost", "DELETE /v1/hosts/{host}", Access.OPERATOR)
                        .summary("Remove a host that is not up and has no work")
                        .to(this::remove),
                Route.of("noteHost", "POST /v1/hosts/{host}/note", Access.OPERATOR)
                        .summary("Leave a note on a host")
                        .takes(Body.json(HostNote.class))
                        .gives(200, Body.json(HostView.class))
                        .to(call -> act(
                                call,
                                new HostCommand.Note(
                                        call.body(HostNote.class).checked().text()))),
                Route.of("labelHost", "POST /v1/hosts/{host}/label", Access.OPERATOR)
                        .summary("Give a host labels, or take some away")
                        .takes(Body.json(LabelChange.class))
                        .gives(200, Body.json(HostView.class))
                        .to(this::label));
    }

    CompletableFuture<Page<HostView>> list(Call call) {
        List<String> asked = call.states(HostState.values());
        return lists.page(call, new Filter(KIND, asked.isEmpty() ? LISTED : asked, null, null))
                .thenApply(page -> Pages.map(page, Host.class::cast))
                .thenCompose(page -> telemetry
                        .of(page.items().stream())
                        .thenApply(lastHeard -> Pages.map(page, host -> host.view(lastHeard.apply(host)))));
    }

    /** Every host that is listed. */
    public CompletableFuture<List<HostView>> all() {
        return known().thenCompose(hosts -> telemetry
                .of(hosts.stream())
                .thenApply(lastHeard -> hosts.stream()
                        .map(host -> host.view(lastHeard.apply(host)))
                        .toList()));
    }

    public CompletableFuture<List<Host>> known() {
        return lists.all(new Filter(KIND, LISTED, null, null))
                .thenApply(states -> states.stream().map(Host.class::cast).toList());
    }

    public CompletableFuture<HostView> show(String name) {
        return command(name, new Command.Read()).thenCompose(this::view);
    }

    CompletableFuture<Page<EventView>> events(Call call) {
        return read(call).thenCompose(host -> lists.history(call, host.summary()));
    }

    /** The host would consult the policies by itself; doing it here means that the answer shows the policy that follows. */
    CompletableFuture<HostView> label(Call call) {
        LabelChange change = call.body(LabelChange.class).checked();
        return command(call, new HostCommand.Label(requireNonNull(change.set()), requireNonNull(change.remove())))
                .thenCombine(
                        entities.read(Address.POLICIES),
                        (host, policies) -> ((Policies) policies)
                                .adoption(host.name(), host.ownership().labels()))
                .thenCompose(adopt -> command(call, adopt))
                .thenCompose(this::view);
    }

    CompletableFuture<HostView> drain(Call call) {
        HostDrain drain = call.bodyOr(new HostDrain(null), HostDrain.class).checked();
        return act(call, new HostCommand.Drain(drain.deadlineSeconds()));
    }

    CompletableFuture<HostView> wake(Call call) {
        return read(call).thenCompose(host -> {
            if (host.liveness().state() != HostState.UP
                    && !waker.canWake(host.facts().power())) {
                throw new Refusal(
                                Refusal.Code.WRONG_STATE,
                                "Nothing can wake " + host.name()
                                        + ": its agent gave no --wake-on-lan, and this server has no --wake-command.",
                                "Power it on by hand, or give every server --wake-command.")
                        .exception();
            }
            return command(call, new LedgerCommand.WakeUp("on request")).thenCompose(this::view);
        });
    }

    CompletableFuture<HostView> act(Call call, Command action) {
        return read(call).thenCompose(host -> command(call, action)).thenCompose(this::view);
    }

    /** Revokes last, since the host may refuse. One that is left with only its credential can be removed again. */
    CompletableFuture<Void> remove(Call call) {
        String name = Checks.label("The host's name", call.path("host"));
        return lists.fresh(
                        catalog -> inventory.transact(tables -> tables.volumes().on(name)))
                .thenAccept(volumes -> {
                    if (!volumes.isEmpty()) {
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "Host " + name + " has volumes: "
                                                + volumes.stream()
                                                        .map(volume -> volume.name() + " of " + volume.owner())
                                                        .collect(Collectors.joining(", "))
                                                + ".",
                                        "Delete them, or attach each to a VM and migrate that with --with-disks.")
                                .exception();
                    }
                })
                .thenCompose(none -> entities.read(Address.host(name)))
                .thenCompose(state -> {
                    if (state instanceof Host host && !host.service().isRemoved()) {
                        return entities.command(Address.host(name), call.signed(new HostCommand.Remove()));
                    } else if (!enrolment.hasCredential(name)) {
                        throw Responses.notFound("host", name, "See drover host list.");
                    }
                    return completedFuture(state);
                })
                .thenCompose(removed -> enrolment.revoke(call.caller(), name))
                .thenAccept(revoked -> {});
    }

    public CompletableFuture<Host> namedOrOnly(@Nullable String name) {
        return name != null
                ? command(name, new Command.Read())
                : known().thenApply(all -> {
                    if (all.size() != 1) {
                        throw Refusal.invalid(
                                        "No host is named, and there are " + all.size() + ".",
                                        "Name one that has the storage (--host).")
                                .exception();
                    }
                    return all.get(0);
                });
    }

    /** For a request that would otherwise wait for a host that is known to be away. */
    public static Host up(Host host) {
        if (host.liveness().state() != HostState.UP) {
            throw new Refusal(
                            Refusal.Code.HOST_UNREACHABLE,
                            "Host " + host.name() + " is " + host.liveness().state() + ".",
                            "Try again once it is up.")
                    .exception();
        }
        return host;
    }

    public CompletableFuture<Host> read(Call call) {
        return command(call, new Command.Read());
    }

    private CompletableFuture<Host> command(Call call, Command command) {
        return command(call.path("host"), call.signed(command));
    }

    private CompletableFuture<Host> command(String name, Command command) {
        return entities.command(Address.host(Checks.label("The host's name", name)), command)
                .thenApply(state -> {
                    if (!(state instanceof Host host) || host.service().isRemoved()) {
                        throw Responses.notFound("host", name, "See drover host list.");
                    }
                    return host;
                });
    }

    private CompletableFuture<HostView> view(Host host) {
        return telemetry.of(host.name()).thenApply(host::view);
    }
}
