package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.PendingMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** What a VM still needs of the scheduler and of its hosts. */
record VmOrders(Vm vm) {
    List<PendingMessage> pending() {
        List<PendingMessage> pending = new ArrayList<>();
        PlacementRequest shape = vm.waitingShape();
        if (shape != null) {
            pending.add(PendingMessage.toScheduler(new SchedulerCommand.Demand(vm.ticket(), shape, vm.createdAt(), 0)));
        }
        if (vm.run() != null) {
            ofRun(vm.latest()).ifPresent(pending::add);
            ofPools(vm.latest()).ifPresent(pending::add);
        }
        Operation busy = vm.underWay();
        if (busy != null) {
            ofOperation(busy).ifPresent(pending::add);
        }
        vm.leftovers()
                .forEach(leftover ->
                        pending.add(PendingMessage.untilDone(leftover.order(attempt -> new Order.Stop(attempt, 0)))));
        vm.oldCopies().stream()
                .filter(copy -> !copy.kept() && !vm.leftovers().contains(copy.placement()))
                .forEach(copy -> pending.add(PendingMessage.untilDone(copy.dropOrder())));
        return pending;
    }

    private Optional<PendingMessage> ofPools(Run run) {
        Workload work = Workload.vm(vm.id());
        if (vm.awaitsPools()) {
            return Optional.of(new PoolCommand.Take(
                            work,
                            run.placement().number(),
                            requireNonNull(vm.spec().pools()),
                            run.startedAt() != null)
                    .untilAnswered());
        }
        return vm.spec().pools() != null && vm.isDoneWithPools()
                ? Optional.of(PendingMessage.untilReceived(
                        new PoolCommand.GiveBack(work, vm.life().attempts()).mail()))
                : Optional.empty();
    }

    private Optional<PendingMessage> ofRun(Run run) {
        Operation busy = vm.underWay();
        boolean sending = busy != null && busy.isSending();
        VmPhase life = vm.life();
        // A delete waits while the guest may be leaving, or its disks and addresses would go while it ran on the
        // target.
        if (life.phase() == VmState.STOPPING && life.isBeingDeleted() && !sending) {
            return order(attempt -> new Order.DeleteVm(attempt, vm.spec().sharedDatastore()));
        } else if (run.step() == Run.Step.ARRIVING) {
            return order(attempt ->
                    run.doubt() == null ? new Order.CommitVm(attempt, run.shouldPause()) : new Order.Check(attempt));
        }
        return switch (life.phase()) {
            case PREPARING, STARTING ->
                vm.awaitsPools()
                        ? Optional.empty()
                        : order(attempt -> new Order.StartVm(
                                attempt,
                                vm.blueprint(),
                                run.cloned(),
                                run.disks().discarded(),
                                vm.owner()));
            case RUNNING -> sending ? Optional.empty() : Optional.of(run.orderWhileRunning(life.floor()));
            case STOPPING ->
                order(attempt -> new Order.Stop(attempt, life.wanted().graceSeconds()));
            default -> Optional.empty();
        };
    }

    private Optional<PendingMessage> ofOperation(Operation busy) {
        VmOperation task = busy.task();
        Placement target = busy.target();
        if (task != null) {
            return vm.life().isBeingDeleted()
                    ? Optional.empty()
                    : order(attempt -> new Order.Operate(attempt, busy.number(), task, vm.blueprint()));
        }
        Optional<DiskMigration> disks = DiskMigration.of(vm);
        return Optional.ofNullable(target)
                .map(placement -> PendingMessage.untilDone(placement.order(attempt -> new Order.ReceiveVm(
                        attempt,
                        disks.map(DiskMigration::arriving).orElse(vm.blueprint()),
                        vm.owner(),
                        disks.map(DiskMigration::order).orElse(null)))));
    }

    private Optional<PendingMessage> order(Function<Attempt, Order> order) {
        return Optional.of(PendingMessage.untilDone(vm.latest().placement().order(order)));
    }
}
