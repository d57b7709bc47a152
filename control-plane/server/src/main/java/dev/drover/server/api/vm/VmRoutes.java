package dev.drover.server.api.vm;

import dev.drover.persistence.Ids;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.scheduler.WhyView;
import dev.drover.protocol.api.vm.ConsoleInput;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.protocol.api.vm.VmStop;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.lockspace.LeaseRoutes;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.Logs;
import dev.drover.server.api.read.Reasons;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.api.read.Workloads;
import dev.drover.server.api.scheduler.RestoreGuard;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import dev.drover.server.vm.Operation;
import dev.drover.server.vm.Run;
import dev.drover.server.vm.Vm;
import dev.drover.server.vm.VmCommand;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** {@code /v1/vms}. */
public final class VmRoutes implements Resource {
    public static final String KIND = "vm";
    public static final List<String> LIVE = Arrays.stream(VmState.values())
            .filter(state -> state != VmState.DELETED)
            .map(Object::toString)
            .toList();

    private final Workloads workloads;
    private final Reasons reasons;
    private final Lists lists;
    private final Logs logs;

    private final VmClaims claims;
    private final SiteRules rules;
    private final Telemetry telemetry;
    private final EntityRouter entities;

    public VmRoutes(
            Workloads workloads,
            Reasons reasons,
            Lists lists,
            Logs logs,
            VmClaims claims,
            SiteRules rules,
            Telemetry telemetry,
            EntityRouter entities) {
        this.claims = claims;
        this.rules = rules;
        this.telemetry = telemetry;
        this.workloads = workloads;
        this.reasons = reasons;
        this.lists = lists;
        this.logs = logs;

        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("createVm", "POST /v1/vms", Access.USER)
                        .summary("Create a VM, which boots when there is room")
                        .takes(Body.json(VmSpec.class))
                        .withIdempotencyKey()
                        .gives(201, Body.json(VmView.class))
                        .to(this::create),
                Route.of("listVms", "GET /v1/vms", Access.VIEWER)
                        .summary("List VMs")
                        .query(
                                Parameter.LIMIT,
                                Parameter.CURSOR,
                                Parameter.ORDER,
                                Parameter.STATE,
                                Parameter.NAME,
                                Parameter.NAME_CONTAINS,
                                Parameter.HOST,
                                Parameter.OWNER,
                                Parameter.ACCOUNT)
                        .gives(200, Body.page(VmView.class))
                        .to(this::list),
                Route.of("showVm", "GET /v1/vms/{id}", Access.VIEWER)
                        .summary("Show a VM, by id or unique name")
                        .gives(200, Body.json(VmView.class))
                        .to(this::show),
                Route.of("waitForVm", "GET /v1/vms/{id}/wait", Access.VIEWER)
                        .summary("Wait until a VM has settled, or is in one of the states")
                        .query(Parameter.STATE, Parameter.OPERATION, Parameter.TIMEOUT)
                        .gives(200, Body.json(VmView.class))
                        .to(this::await),
                Route.of("vmEvents", "GET /v1/vms/{id}/events", Access.VIEWER)
                        .summary("A VM's history")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(this::events),
                Route.of("vmConsoleLog", "GET /v1/vms/{id}/console-log", Access.VIEWER)
                        .summary("What a guest wrote to its serial port")
                        .query(Parameter.FOLLOW, Parameter.OFFSET)
                        .gives(200, Body.TEXT)
                        .to(this::consoleLog),
                Route.of("vmConsoleInput", "POST /v1/vms/{id}/console-input", Access.USER)
                        .summary("Type on a guest's serial port")
                        .takes(Body.json(ConsoleInput.class))
                        .to(this::type),
                Route.of("whyVm", "GET /v1/vms/{id}/why", Access.USER)
                        .summary("Why a VM waits for a host")
                        .gives(200, Body.json(WhyView.class))
                        .to(this::why),
                Route.of("startVm", "POST /v1/vms/{id}/start", Access.USER)
                        .summary("Boot a stopped or failed VM")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> act(call, new VmCommand.Start())),
                Route.of("stopVm", "POST /v1/vms/{id}/stop", Access.USER)
                        .summary("Stop a VM, keeping its disks")
                        .mayTake(Body.json(VmStop.class))
                        .gives(200, Body.json(VmView.class))
                        .to(call -> act(call, new VmCommand.Stop(graceSeconds(call)))),
                Route.of("suspendVm", "POST /v1/vms/{id}/suspend", Access.USER)
                        .summary("Pause a guest, which keeps its slot")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> act(call, new VmCommand.Pause(true))),
                Route.of("resumeVm", "POST /v1/vms/{id}/resume", Access.USER)
                        .summary("Let a suspended guest go on")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> act(call, new VmCommand.Pause(false))),
                Route.of("holdVm", "POST /v1/vms/{id}/hold", Access.USER)
                        .summary("Keep a pending VM from starting")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> act(call, new VmCommand.Hold())),
                Route.of("releaseVm", "POST /v1/vms/{id}/release", Access.USER)
                        .summary("Put a held VM in the queue")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> act(call, new VmCommand.Release())),
                Route.of("resizeVm", "POST /v1/vms/{id}/resize", Access.USER)
                        .summary("Change the size of a stopped VM, or grow a disk of any")
                        .takes(Body.json(VmResize.class))
                        .gives(200, Body.json(VmView.class))
                        .to(this::resize),
                Route.of("deleteVm", "POST /v1/vms/{id}/delete", Access.USER)
                        .summary("Kill a VM and remove its disks")
                        .gives(200, Body.json(VmView.class))
                        .to(this::delete),
                Route.of("removeVm", "DELETE /v1/vms/{id}", Access.USER)
                        .summary("The same as the delete action")
                        .gives(200, Body.json(VmView.class))
                        .to(this::delete));
    }

    static void requireSmall(Call call) {
        if (call.json().size() > VmSpec.MOST_BYTES) {
            throw new Refusal(
                            Refusal.Code.TOO_LARGE,
                            "A VM's spec is too large: the limit is " + Sizes.format(VmSpec.MOST_BYTES) + ".",
                            "Have its user data fetch the rest.")
                    .exception();
        }
    }

    CompletableFuture<VmView> create(Call call) {
        VmSpec spec = call.body(VmSpec.class).checked();
        requireSmall(call);
        CompletableFuture<State> made = rules.admission(call.caller().name(), call.caller())
                .thenApply(admission -> admission.of(spec.asNew()))
                .thenCombine(
                        rules.split(spec.resources(), spec.pools()),
                        (vm, split) -> VmSpecBuilder.builder(vm)
                                .resources(split.ofHosts())
                                .pools(split.ofPools())
                                .build())
                .thenCombine(
                        LeaseRoutes.locate(spec.leaseUses(), call.caller(), rules, entities),
                        (vm, found) -> found.isEmpty() ? vm : vm.holding(found))
                .thenCompose(admitted ->
                        workloads.newId(call, Ids.Series.VM, spec).thenCompose(id -> create(call, id, admitted)));
        return workloads
                .orFirstTry(call, Ids.Series.VM, spec, made, id -> entities.read(Address.of(Workload.vm(id))))
                .thenApply(Vm.class::cast)
                .thenCompose(vm -> reasons.whyWaiting(null, vm.waitingShape(), SchedulerMessage.Depth.IF_HOPELESS)
                        .thenApply(vm::view));
    }

    private CompletableFuture<State> create(Call call, String id, VmSpec spec) {
        String owner = call.caller().name();
        return claims.claim(Long.parseLong(id), spec, owner, call.json().size())
                .thenCompose(blueprint -> blueprint
                        .map(vm -> command(
                                id, call.signed(new VmCommand.Create(id, vm, new Payer(owner, spec.account())))))
                        .orElseGet(() -> read(id)));
    }

    CompletableFuture<VmView> resize(Call call) {
        VmResize sizes = call.body(VmResize.class).checked();
        return own(call).thenCompose(vm -> claims.resize(vm, sizes).thenCompose(resize -> act(call, vm, resize)));
    }

    CompletableFuture<VmView> act(Call call, Vm vm, VmCommand action) {
        return command(vm.id(), call.signed(action)).thenApply(state -> ((Vm) state).view(null));
    }

    CompletableFuture<Page<VmView>> list(Call call) {
        Filter filter = new Filter(
                        KIND, call.states(VmState.values()), call.text(Parameter.NAME), call.text(Parameter.HOST))
                .withInName(call.text(Parameter.NAME_CONTAINS))
                .ownedBy(call.text(Parameter.OWNER));
        return rules.chargedAsAsked(call, Lists.ordered(call, filter))
                .thenCompose(charged -> lists.page(call, charged))
                .thenApply(page -> Pages.map(page, Vm.class::cast))
                .thenCompose(page -> reasons.whyWaiting(
                                page.items().stream().map(Vm::waitingShape).filter(Objects::nonNull))
                        .thenApply(why -> Pages.map(page, vm -> view(vm, why))));
    }

    CompletableFuture<VmView> show(Call call) {
        return id(call).thenCompose(this::read).thenCompose(this::explained);
    }

    CompletableFuture<VmView> await(Call call) {
        if (call.text(Parameter.OPERATION) != null) {
            long number = call.number(Parameter.OPERATION, 0, 1, Long.MAX_VALUE);
            return id(call).thenCompose(id ->
                            workloads.await(call, KIND, id, () -> read(id), state -> !isUnderWay((Vm) state, number)))
                    .thenCompose(this::explained);
        }
        List<String> asked = call.states(VmState.values());
        Stream<String> wanted = asked.isEmpty()
                ? Stream.of(VmState.RUNNING, VmState.SUSPENDED, VmState.STOPPED, VmState.FAILED)
                        .map(Object::toString)
                : asked.stream();
        List<String> states =
                Stream.concat(wanted, Stream.of(VmState.DELETED.toString())).toList();
        return id(call).thenCompose(id -> workloads.await(call, KIND, id, () -> read(id), Workloads.inAnyOf(states)))
                .thenCompose(this::explained);
    }

    CompletableFuture<Page<EventView>> events(Call call) {
        return id(call).thenCompose(this::read)
                .thenCompose(state -> lists.history(call, state.summary())
                        .thenApply(events -> Privacy.history(call.caller(), state, events)));
    }

    private static boolean isUnderWay(Vm vm, long number) {
        Operation busy = vm.underWay();
        return busy != null && busy.number() == number;
    }

    CompletableFuture<WhyView> why(Call call) {
        return own(call)
                .thenCompose(vm -> explained(vm)
                        .thenCompose(view -> reasons.why(vm, view.reason(), Workload.vm(vm.id()), vm.waitingShape())));
    }

    CompletableFuture<Void> type(Call call) {
        ConsoleInput input = call.body(ConsoleInput.class).checked();
        return own(call).thenCompose(vm -> {
            Run run = vm.current();
            if (run == null || run.startedAt() == null) {
                throw new Refusal(
                                Refusal.Code.WRONG_STATE,
                                "VM " + vm.id() + " is " + vm.state() + ", so it has no console.",
                                "Start it, or wait until it runs.")
                        .exception();
            }
            return logs.type(run.placement(), input);
        });
    }

    CompletableFuture<HttpResponse> consoleLog(Call call) {
        return ownId(call).thenCompose(id -> logs.stream(call, KIND, id, () -> read(id), state -> output((Vm) state)));
    }

    private static Logs.Output output(Vm vm) {
        if (vm.state() == VmState.DELETED) {
            throw new Refusal(
                            Refusal.Code.NOT_FOUND,
                            "VM " + vm.id() + " has been deleted, and its log with it.",
                            "Its events remain.")
                    .exception();
        }
        // The log is the VM's, not an attempt's: while the next boot is on its way, the earlier ones are still there.
        Run run = vm.run();
        boolean hasLog = run != null && (run.startedAt() != null || run.cloned());
        return new Logs.Output(
                hasLog ? vm.placement() : null, vm.state() == VmState.STOPPED || vm.state() == VmState.FAILED);
    }

    static long graceSeconds(Call call) {
        return call.bodyOr(new VmStop(null), VmStop.class).checkedGraceSeconds();
    }

    CompletableFuture<Vm> find(Call call) {
        return id(call).thenCompose(this::read).thenApply(Vm.class::cast);
    }

    CompletableFuture<Vm> own(Call call) {
        return find(call).thenApply(vm -> (Vm) Privacy.own(call.caller(), vm));
    }

    CompletableFuture<VmView> act(Call call, VmCommand action) {
        return ownId(call)
                .thenCompose(id -> command(id, call.signed(action)))
                .thenApply(state -> ((Vm) state).view(null));
    }

    private CompletableFuture<String> ownId(Call call) {
        return Workloads.owned(call, id(call), this::read);
    }

    private CompletableFuture<String> id(Call call) {
        return workloads.resolve(call.caller(), KIND, call.path("id"), LIVE);
    }

    private CompletableFuture<State> read(String id) {
        return command(id, new Command.Read());
    }

    private CompletableFuture<State> command(String id, Command command) {
        return entities.command(Address.of(Workload.vm(id)), command).thenApply(state -> {
            if (state instanceof Absent) {
                throw Workloads.unknown(KIND, id);
            }
            return state;
        });
    }

    private CompletableFuture<VmView> explained(State state) {
        Vm vm = (Vm) state;
        Run current = vm.current();
        if (current != null && vm.waitingShape() == null) {
            Grant grant = current.placement().grant();
            return telemetry
                    .of(grant.host(), grant.claim())
                    .thenApply(heard -> vm.view(Telemetry.warning(heard, grant.host(), current.startedAt() != null)));
        }
        return reasons.whyWaiting(Workload.vm(vm.id()), vm.waitingShape(), SchedulerMessage.Depth.BRIEF)
                .thenApply(vm::view);
    }

    private static VmView view(Vm vm, Map<PlacementRequest, String> whyWaiting) {
        PlacementRequest shape = vm.waitingShape();
        return vm.view(shape == null ? null : whyWaiting.get(shape));
    }

    /** After a rewind, a VM that is listed as pending or stopped may be running, and would be shown as deleted at once. */
    private CompletableFuture<?> delete(Call call) {
        return new RestoreGuard(lists, entities)
                .requireHostsHeard()
                .thenCompose(heard -> act(call, new VmCommand.Delete()));
    }
}
