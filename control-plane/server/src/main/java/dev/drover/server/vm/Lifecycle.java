package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.storage.ImageView;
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

    Decision setRouter(boolean on) {
        return vm.blueprint().nics().stream().allMatch(nic -> nic.equals(nic.asRouter(on)))
                ? Decision.NOTHING
                : Decision.record(new VmEvent.RouterSet(on, now));
    }

    Decision release() {
        return phase() == VmState.HELD ? Decision.record(new VmEvent.Released(now)) : Decision.NOTHING;
    }

    Decision start() {
        return switch (phase()) {
            case STOPPED, FAILED, HELD ->
                vm.underWay() == null
                        ? Decision.record(new VmEvent.StartRequested(now))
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

    Decision resize(VmResize sizes) {
        if (!(vm.life().isAtRest() || phase() == VmState.HELD) || vm.underWay() != null) {
            return vm.refuse("Stop it first.");
        }
        VmSpec old = vm.spec();
        List<VmSpec.DiskSpec> disks = new ArrayList<>(old.disks());
        try {
            if (sizes.diskSizeBytes() != null) {
                int disk = requireNonNullElse(sizes.disk(), 0);
                disks.set(disk, grown(disk, sizes.diskSizeBytes()));
            }
            VmSpec resized = old.resized(
                            requireNonNullElse(sizes.cpus(), old.needs().cpus()),
                            requireNonNullElse(sizes.vcpus(), old.processors()),
                            requireNonNullElse(sizes.memoryBytes(), old.needs().memoryBytes()),
                            disks)
                    .checked();
            return resized.equals(old) ? Decision.NOTHING : Decision.record(new VmEvent.Resized(resized, now));
        } catch (RefusedException e) {
            return Decision.refuse(
                    e.refusal().code(), e.refusal().cause(), e.refusal().remedy());
        }
    }

    private VmSpec.DiskSpec grown(int index, long bytes) {
        vm.noSuchDisk(index).ifPresent(refusal -> {
            throw refusal.exception();
        });
        VmSpec.DiskSpec disk = vm.spec().disks().get(index);
        long present = disk.sizeBytes() != null
                ? disk.sizeBytes()
                : vm.blueprint().images().stream()
                        .filter(image -> image.name().equals(disk.image()))
                        .mapToLong(ImageView::virtualSizeBytes)
                        .sum();
        if (bytes < present) {
            throw Refusal.invalid(
                            "Disk " + index + " has " + Sizes.format(present) + ", and cannot shrink.",
                            "Give at least " + present + " bytes.")
                    .exception();
        }
        return disk.sized(bytes);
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
