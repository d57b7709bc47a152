package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.Task;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.SnapshotView;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The rules for the operations that one host carries out alone: reboots, snapshots and the saving of a disk. */
record Operations(Vm vm, Instant now) {
    private static final int MOST_SNAPSHOTS = 64;

    Decision reboot(long graceSeconds) {
        return begin(
                Operation.Type.REBOOT,
                null,
                new Task.Reboot(graceSeconds),
                isRunning(),
                "Only a VM that has started can be rebooted.");
    }

    Decision saveDisk(int disk, String image) {
        return noSuchDisk(vm, disk)
                .map(no -> Decision.refuse(no.code(), no.cause(), no.remedy()))
                .orElseGet(() -> begin(
                        Operation.Type.SAVE_DISK,
                        image,
                        new Task.SaveDisk(disk),
                        isRestingWithDisks(),
                        "It must have booted, and be stopped."));
    }

    static Optional<Refusal> noSuchDisk(Vm vm, int disk) {
        int count = vm.spec().disks().size();
        return disk >= 0 && disk < count
                ? Optional.empty()
                : Optional.of(Refusal.invalid(
                        "VM " + vm.id() + " has no disk " + disk + ".",
                        "Give a number from 0 to " + (count - 1) + "."));
    }

    Decision takeSnapshot(String name) {
        if (snapshot(name).isPresent()) {
            return Decision.refuse(
                    Refusal.Code.ALREADY_EXISTS,
                    "VM " + vm.id() + " already has a snapshot '" + name + "'.",
                    "Delete it, or choose another name.");
        } else if (vm.snapshots().size() >= MOST_SNAPSHOTS) {
            return Decision.refuse(
                    Refusal.Code.OVER_LIMIT,
                    "VM " + vm.id() + " already has " + MOST_SNAPSHOTS + " snapshots.",
                    "Delete one first.");
        }
        return ofDisks(Operation.Type.SNAPSHOT, name, new Task.TakeSnapshot(vm.nextOperation()));
    }

    Decision on(String name, Operation.Type type, LongFunction<Task> task) {
        return snapshot(name)
                .map(snapshot -> ofDisks(type, name, task.apply(snapshot.number())))
                .orElseGet(() -> Decision.refuse(
                        Refusal.Code.NOT_FOUND,
                        "VM " + vm.id() + " has no snapshot '" + Checks.shortened(name) + "'.",
                        "See drover vm snapshot list."));
    }

    private Decision ofDisks(Operation.Type type, String snapshot, Task task) {
        return begin(
                type,
                snapshot,
                task,
                isRunning() || isRestingWithDisks(),
                "It must be running, or have booted and be stopped.");
    }

    /** Asking again for what is under way changes nothing, so a request is safe to retry. */
    private Decision begin(Operation.Type type, @Nullable String subject, Task task, boolean allowed, String remedy) {
        Operation busy = vm.underWay();
        if (busy != null
                && busy.type() == type
                && Objects.equals(busy.subject(), subject)
                && !vm.life().isDoomed()) {
            return Decision.NOTHING;
        }
        return allowed && busy == null
                ? Decision.record(new OperationEvent.OperationStarted(vm.nextOperation(), type, subject, task, now))
                : vm.refuse(remedy);
    }

    /** A migration has rules of its own for that. */
    Decision abandon(String why) {
        Operation busy = vm.underWay();
        return busy == null || busy.type() == Operation.Type.MIGRATE
                ? Decision.NOTHING
                : finish(
                        busy.number(),
                        why + (busy.type() == Operation.Type.REVERT ? "; its disks may have been reverted" : ""));
    }

    Decision finish(long number, @Nullable String failure) {
        Operation last = vm.operation();
        if (last == null || last.number() != number) {
            return Decision.NOTHING;
        } else if (failure == null) {
            // An upload can outlast the word that it was called off.
            boolean late = last.type() == Operation.Type.SAVE_DISK && last.hasFailed();
            return last.isUnderWay() || late
                    ? Decision.record(new OperationEvent.OperationSucceeded(last.words(), now))
                    : Decision.NOTHING;
        }
        return last.isUnderWay()
                ? Decision.record(new OperationEvent.OperationFailed(last.words(), failure, now))
                        .and(discard(last))
                : Decision.NOTHING;
    }

    /** Only a snapshot that is known to be whole is listed. */
    private Decision discard(Operation failed) {
        Long snapshot = null;
        if (failed.task() instanceof Task.TakeSnapshot take) {
            snapshot = take.snapshot();
        } else if (failed.task() instanceof Task.DeleteSnapshot delete) {
            snapshot = delete.snapshot();
        }
        return snapshot == null || vm.life().isDoomed()
                ? Decision.NOTHING
                : Decision.record(new VmEvent.SnapshotDiscarded(requireNonNull(failed.subject()), snapshot, now));
    }

    private Optional<SnapshotView> snapshot(String name) {
        return vm.snapshots().stream()
                .filter(snapshot -> snapshot.name().equals(name))
                .findFirst();
    }

    private boolean isRunning() {
        return vm.life().phase() == VmState.RUNNING;
    }

    private boolean isRestingWithDisks() {
        return vm.life().isAtRest() && vm.run() != null && vm.latest().cloned();
    }
}
