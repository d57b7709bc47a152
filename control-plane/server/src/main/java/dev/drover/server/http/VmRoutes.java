package dev.drover.server.http;

import dev.drover.persistence.Ids;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.Role;
import dev.drover.protocol.api.VmSpec;
import dev.drover.protocol.api.VmState;
import dev.drover.protocol.api.VmStop;
import dev.drover.protocol.api.VmView;
import dev.drover.server.cluster.Post;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import dev.drover.server.image.ImageStore;
import dev.drover.server.vm.Run;
import dev.drover.server.vm.Vm;
import dev.drover.server.vm.VmCommand;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** {@code /v1/vms}. */
final class VmRoutes {
    static final String KIND = "vm";
    static final List<String> LIVE = Arrays.stream(VmState.values())
            .filter(state -> state != VmState.DELETED)
            .map(Object::toString)
            .toList();

    private final Workloads workloads;
    private final Lists lists;
    private final Logs logs;
    private final ImageStore images;
    private final Pulses pulses;
    private final Post post;

    VmRoutes(Workloads workloads, Lists lists, Logs logs, ImageStore images, Pulses pulses, Post post) {
        this.pulses = pulses;
        this.workloads = workloads;
        this.lists = lists;
        this.logs = logs;
        this.images = images;
        this.post = post;
    }

    CompletableFuture<VmView> create(Call call) {
        VmSpec spec = call.body(VmSpec.class).checked();
        return images.named(spec.disks().stream()
                        .map(VmSpec.DiskSpec::image)
                        .filter(Objects::nonNull)
                        .toList())
                .thenCompose(found -> {
                    spec.disks().forEach(disk -> check(disk, found));
                    return workloads
                            .newId(call, Ids.Series.VM, spec)
                            .thenCompose(id -> command(
                                    id,
                                    call.signed(new VmCommand.Create(
                                            id, spec, found, call.caller().name()))));
                })
                .thenApply(state -> ((Vm) state).view(null));
    }

    private static void check(VmSpec.DiskSpec disk, List<ImageView> images) {
        String name = disk.image();
        if (name == null) {
            return;
        }
        ImageView image = images.stream()
                .filter(found -> found.name().equals(name))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(
                                "There is no image '" + name + "'.",
                                "Add it with drover image add, or see drover image list.")
                        .exception());
        if (disk.sizeBytes() != null && disk.sizeBytes() < image.virtualSizeBytes()) {
            throw Refusal.invalid(
                            "disks.sizeBytes is smaller than the image '" + name + "'.",
                            "Give at least " + image.virtualSizeBytes() + ".")
                    .exception();
        }
    }

    CompletableFuture<Page<VmView>> list(Call call) {
        return lists.page(
                        call,
                        new Catalog.Filter(
                                KIND,
                                call.states(VmState.values()),
                                call.text(Parameter.NAME),
                                call.text(Parameter.HOST)))
                .thenApply(page -> Lists.map(page, Vm.class::cast))
                .thenCompose(page -> workloads
                        .whyWaiting(
                                page.items().stream().filter(VmRoutes::waits).map(Vm::shape))
                        .thenApply(why -> Lists.map(page, vm -> vm.view(waits(vm) ? why.get(vm.shape()) : null))));
    }

    CompletableFuture<VmView> show(Call call) {
        return id(call).thenCompose(this::read).thenCompose(this::explained);
    }

    CompletableFuture<VmView> await(Call call) {
        List<String> asked = call.states(VmState.values());
        Stream<String> wanted = asked.isEmpty()
                ? Stream.of(VmState.RUNNING, VmState.STOPPED, VmState.FAILED).map(Object::toString)
                : asked.stream();
        List<String> states =
                Stream.concat(wanted, Stream.of(VmState.DELETED.toString())).toList();
        return id(call).thenCompose(id -> workloads.await(call, KIND, id, () -> read(id), states))
                .thenCompose(this::explained);
    }

    CompletableFuture<Page<EventView>> events(Call call) {
        return id(call).thenCompose(this::read)
                .thenCompose(state -> lists.history(call, state.summary())
                        .thenApply(events -> Privacy.history(call.caller(), state, events)));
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

    CompletableFuture<VmView> stop(Call call) {
        VmStop stop = call.json().isEmpty() ? new VmStop(null) : call.body(VmStop.class);
        return act(call, new VmCommand.Stop(stop.checkedGraceSeconds()));
    }

    CompletableFuture<VmView> act(Call call, VmCommand action) {
        return ownId(call)
                .thenCompose(id -> command(id, call.signed(action)))
                .thenApply(state -> ((Vm) state).view(null));
    }

    /** The id of work that the caller may change, and read the output of. */
    private CompletableFuture<String> ownId(Call call) {
        return call.caller().isAtLeast(Role.OPERATOR)
                ? id(call)
                : id(call).thenCompose(this::read)
                        .thenApply(state ->
                                Privacy.own(call.caller(), state).summary().id());
    }

    private CompletableFuture<String> id(Call call) {
        return workloads.resolve(call.caller(), KIND, call.path("id"), LIVE);
    }

    private CompletableFuture<State> read(String id) {
        return command(id, new Command.Read());
    }

    private CompletableFuture<State> command(String id, Command command) {
        return post.command(Address.of(Workload.vm(id)), command).thenApply(state -> {
            if (state instanceof Absent) {
                throw Workloads.unknown(KIND, id);
            }
            return state;
        });
    }

    private CompletableFuture<VmView> explained(State state) {
        Vm vm = (Vm) state;
        Run current = vm.current();
        if (current != null) {
            Grant grant = current.placement().grant();
            return pulses.of(grant.host(), grant.claim())
                    .thenApply(heard -> vm.view(Pulses.warning(heard, grant.host())));
        }
        return workloads
                .whyWaiting(Stream.of(vm).filter(VmRoutes::waits).map(Vm::shape))
                .thenApply(why -> vm.view(why.get(vm.shape())));
    }

    private static boolean waits(Vm vm) {
        return vm.state() == VmState.PENDING;
    }
}
