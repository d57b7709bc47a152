package dev.drover.agent.vm;

import dev.drover.agent.vm.Hypervisor.State;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rules for when an attempt is over, and in which words. */
record Verdict(boolean failed, String reason) {

    /** For an attempt whose domain libvirt has never heard of. */
    static Verdict stoppedEarly(VmRecord.Stop stop) {
        return stopped(stop, "stopped before it started");
    }

    /**
     * For an attempt that was launched; empty while it goes on.
     *
     * @param startFailure what libvirt said, if the start failed
     */
    static Optional<Verdict> of(VmRecord record, State state, @Nullable String startFailure, Instant now) {
        VmRecord.Stop stop = record.stop();
        if (record.startedAt() == null) {
            if (stop != null) {
                return Optional.of(stoppedEarly(stop));
            }
            return Optional.ofNullable(startFailure).map(words -> new Verdict(true, "could not start: " + words));
        }
        return switch (state) {
            case STARTING, RUNNING, PAUSED ->
                stop == null || now.isBefore(stop.killAt())
                        ? Optional.empty()
                        : Optional.of(stopped(stop, "killed, as the guest did not power off in time"));
            case POWERED_OFF -> Optional.of(stopped(stop, "the guest powered off"));
            case DESTROYED -> Optional.of(stopped(stop, "destroyed through libvirt, not by Drover"));
            case CRASHED -> Optional.of(new Verdict(true, "QEMU crashed or was killed"));
            case OFF, MISSING ->
                Optional.of(
                        stop != null
                                ? stopped(stop, "stopped")
                                : new Verdict(true, "the guest is gone, as after a reboot of its host"));
        };
    }

    private static Verdict stopped(VmRecord.@Nullable Stop stop, String usualReason) {
        return new Verdict(false, stop == null || stop.reason() == null ? usualReason : stop.reason());
    }
}
