package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** The rules for what users ask of a VM's state and size, and for its restart policy. */
record Lifecycle(Vm vm, Instant now) {
    private static final int MOST_RESTARTS_IN_A_ROW = 10;

    /** A guest that ran for this long starts the count of its restarts afresh. */
    private static final Duration SETTLED = Duration.ofMinutes(10);

    Decision restore(long epoch) {
        return epoch <= vm.life().era() || phase() == VmState.DELETED
                ? Decision.NOTHING
                : new Operations(vm, now)
                        .abandon("its outcome was lost in a restore from a backup")
                        .and(Decision.record(new VmEvent.Restored(epoch, now)));
    }

    static Decision refuseAsProtected(Vm vm) {
        return Decision.refuse(
                Refusal.Code.WRONG_STATE,
                "VM " + vm.id() + " is protected.",
                "If this is meant, run drover vm set " + vm.id() + " --protect false first.");
    }

    Decision release() {
        return phase() == VmState.HELD ? Decision.record(new VmEvent.Released(now)) : Decision.NOTHING;
    }

    Decision start() {
        Decision cleared = new Migration(vm, now).giveWay();
        return switch (phase()) {
            case STOPPED, FAILED, HELD ->
                vm.after(cleared).underWay() == null
                        ? cleared.and(Decision.record(new VmEvent.StartRequested(now)))
                        : vm.refuse("Wait until it has settled.");
            case STOPPING, DELETED -> vm.refuse("Start it once it has stopped.");
            default -> Decision.NOTHING;
        };
    }

    Decision stop(long graceSeconds) {
        Decision requested = Decision.record(new VmEvent.StopRequested(graceSeconds, now));
        return switch (phase()) {
            case PENDING, HELD ->
                requested
                        .and(Decision.record(
                                new VmEvent.Ended(false, "stopped before it was placed", false, null, now)))
                        .andSend(vm.ticket().withdraw());
            case STOPPING -> graceSeconds < vm.life().wanted().graceSeconds() ? requested : Decision.NOTHING;
            case STOPPED, FAILED ->
                vm.life().restartAt() == null ? Decision.NOTHING : Decision.record(new VmEvent.RestartCancelled(now));
            case DELETED -> vm.refuse("Wait until it has settled.");
            default -> requested;
        };
    }

    /** A VM that was ever placed is deleted only once its host says that its domain and its disks are gone. */
    Decision delete() {
        if (vm.life().isBeingDeleted()) {
            return Decision.NOTHING;
        } else if (vm.spec().isProtected()) {
            return refuseAsProtected(vm);
        }
        Decision requested = Decision.record(new VmEvent.DeleteRequested(now))
                .andSend(vm.ticket().withdraw());
        return vm.run() == null ? requested.and(Decision.record(new VmEvent.Deleted(now))) : requested;
    }

    Decision hold() {
        return switch (phase()) {
            case PENDING ->
                Decision.record(new VmEvent.Held(now)).andSend(vm.ticket().withdraw());
            case HELD -> Decision.NOTHING;
            default -> vm.refuse("Only a pending VM can be held.");
        };
    }

    Decision pause(boolean on) {
        if (phase() != VmState.RUNNING || vm.state() == VmState.MIGRATING) {
            return vm.refuse("Only a VM that has started can be suspended or resumed.");
        }
        // A guest can also have been paused through libvirt.
        boolean pausedUnasked = vm.latest().isPaused()
                && !vm.latest().shouldPause()
                && vm.latest().pause().serial() == 0;
        if (vm.latest().pause().on() != on || pausedUnasked) {
            return Decision.record(on ? new VmEvent.SuspendRequested(now) : new VmEvent.ResumeRequested(now));
        }
        return on || !vm.latest().shouldPause()
                ? Decision.NOTHING
                : vm.refuse("Its host's policy has suspended it, and will resume it.");
    }

    /** Only a disk can grow under a running guest. */
    Decision resize(VmResize sizes) {
        VmSpec old = vm.spec();
        Cpus cpus = requireNonNullElse(sizes.cpus(), old.needs().cpus());
        VmSpec resized = old.resized(
                        cpus,
                        requireNonNullElse(sizes.vcpus(), old.processorsWith(cpus)),
                        requireNonNullElse(sizes.memoryBytes(), old.needs().memoryBytes()),
                        sizes.diskSizeBytes() == null
                                ? old.disks()
                                : grown(requireNonNullElse(sizes.disk(), 0), sizes.diskSizeBytes()))
                .checked();
        if (vm.isIdle()) {
            return resized.equals(old) ? Decision.NOTHING : Decision.record(new VmEvent.Resized(resized, now));
        } else if (sizes.cpus() != null || sizes.vcpus() != null || sizes.memoryBytes() != null) {
            return vm.refuse("Stop it first.");
        }
        return new DeviceRules(vm, now)
                .change(
                        new VmOperation.ChangeDevices(
                                vm.blueprint().devices(),
                                vm.blueprint().with(resized).devices(),
                                null),
                        "grow disk " + requireNonNullElse(sizes.disk(), 0));
    }

    private List<DiskSpec> grown(int number, long bytes) {
        vm.noSuchDisk(number).ifPresent(refusal -> {
            throw refusal.exception();
        });
        List<DiskSpec> disks = new ArrayList<>(vm.spec().disks());
        int place = vm.spec().placeOfDisk(number);
        long present = vm.blueprint().diskBytes(disks.get(place));
        Checks.require(
                bytes >= present,
                "Disk " + number + " has " + Sizes.format(present) + ", and cannot shrink.",
                "Give at least " + present + " bytes.");
        disks.set(place, disks.get(place).sized(bytes));
        return disks;
    }

    /** For a VM that was interrupted before its guest ran. It is still to be started, whatever its restart policy. */
    Decision placeAgain() {
        int inARow = vm.life().restarts() + 1;
        return mayRestart(inARow)
                ? Decision.record(new VmEvent.RestartScheduled(inARow, now, now), new VmEvent.Restarted(now))
                : Decision.NOTHING;
    }

    private boolean mayRestart(int inARow) {
        return vm.life().wanted().equals(WantedState.RUN) && inARow <= MOST_RESTARTS_IN_A_ROW;
    }

    /** For a VM whose run has just ended. The pause doubles from a second. */
    Decision afterEnd(Instant endedAt, boolean interrupted) {
        boolean highlyAvailable = !vm.spec().leaseUses().isEmpty() && vm.spec().sharedDatastore() != null;
        String policy = requireNonNullElse(vm.spec().restart(), highlyAvailable ? "on-failure" : "never");
        boolean wanted =
                "always".equals(policy) || ("on-failure".equals(policy) && (interrupted || phase() == VmState.FAILED));
        Instant startedAt = vm.latest().startedAt();
        int inARow = startedAt != null && endedAt.isAfter(startedAt.plus(SETTLED))
                ? 1
                : vm.life().restarts() + 1;
        return wanted && mayRestart(inARow)
                ? Decision.record(new VmEvent.RestartScheduled(inARow, now.plusSeconds(1L << (inARow - 1)), now))
                : Decision.NOTHING;
    }

    Decision atAlarm() {
        return vm.underWay() == null && Deadlines.hasPassed(vm.life().restartAt(), now)
                ? Decision.record(new VmEvent.Restarted(now))
                : Decision.NOTHING;
    }

    private VmState phase() {
        return vm.life().phase();
    }
}
