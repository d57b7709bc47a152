package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.VmOperation;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The rules by which a VM's operation ends. */
record Operations(Vm vm, Instant now) {
    /** A migration has rules of its own for that. */
    Decision abandon(String why) {
        Operation busy = vm.underWay();
        return busy == null || (busy.isMigration() && !busy.movesStoppedVm())
                ? Decision.NOTHING
                : finish(
                        busy.number(),
                        why + (busy.is(VmOperation.Revert.KIND) ? "; its disks may have been reverted" : ""));
    }

    Decision finish(long number, @Nullable String failure) {
        Operation last = vm.operation();
        if (last == null || last.number() != number) {
            return Decision.NOTHING;
        } else if (failure == null) {
            // An upload can outlast the word that it was called off.
            boolean late = last.is(VmOperation.SaveDisk.KIND) && last.hasFailed();
            return last.isUnderWay() || late
                    ? Decision.record(new OperationEvent.OperationSucceeded(last.words(), now))
                    : Decision.NOTHING;
        }
        return last.isUnderWay()
                ? Decision.record(new OperationEvent.OperationFailed(last.words(), failure, now))
                        .and(discard(last))
                : Decision.NOTHING;
    }

    /** For the next operation, which this decision begins, and which no host need carry out. */
    Decision finishAtOnce(Decision begun, @Nullable String failure) {
        return begun.and(new Operations(vm.after(begun), now).finish(vm.nextOperation(), failure));
    }

    /** Only a snapshot that is known to be whole is listed. */
    private Decision discard(Operation failed) {
        Long snapshot = null;
        if (failed.task() instanceof VmOperation.Backup) {
            snapshot = failed.number();
        } else if (failed.task() instanceof VmOperation.TakeSnapshot take) {
            snapshot = take.snapshot();
        } else if (failed.task() instanceof VmOperation.DeleteSnapshot delete) {
            snapshot = delete.snapshot();
        }
        return snapshot == null || vm.life().isBeingDeleted()
                ? Decision.NOTHING
                : Decision.record(new VmEvent.SnapshotDiscarded(
                        requireNonNullElse(failed.subject(), "for the backup"), snapshot, now));
    }
}
