package dev.drover.agent.vm;

import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.work.Failures;
import dev.drover.protocol.agent.Report;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rules for when an attempt is over, and in which words. */
record Verdict(boolean failed, String reason, @Nullable String hostFault) {
    static Verdict failed(String reason) {
        return new Verdict(true, reason, null);
    }

    static Verdict failed(String what, Exception cause) {
        return new Verdict(true, what + ": " + Failures.describe(cause), Failures.hostFault(cause));
    }

    static Verdict interrupted(String why) {
        return failed(Report.JobEnd.interruption(why));
    }

    /** A host that already says that its libvirt is silent is not also blamed for each launch. */
    static Verdict unsent(boolean hostSaysSo) {
        return new Verdict(
                true,
                Report.JobEnd.interruption("its host's libvirtd does not answer, so it was not started there"),
                hostSaysSo ? null : "its libvirtd does not answer");
    }

    static Verdict noVms(String why) {
        return new Verdict(true, why, "it runs no VMs");
    }

    /** For an attempt whose domain libvirt has never heard of. */
    static Verdict stoppedEarly(VmRecord.Stop stop) {
        return stopped(stop, "stopped before it started");
    }

    /**
     * For an attempt that was launched; empty while it goes on.
     *
     * @param startFailure what libvirt said, if the start failed
     */
    static Optional<Verdict> of(VmRecord record, State state, @Nullable Exception startFailure, Instant now) {
        VmRecord.Stop stop = record.stop();
        if (record.startedAt() == null) {
            if (stop != null) {
                return Optional.of(stoppedEarly(stop));
            }
            return Optional.ofNullable(startFailure).map(cause -> failed("could not start", cause));
        }
        return switch (state) {
            case STARTING, RUNNING, PAUSED, DISK_FULL, HALTED ->
                stop == null || now.isBefore(stop.killAt())
                        ? Optional.empty()
                        : Optional.of(stopped(stop, "killed, as the guest did not power off in time"));
            case POWERED_OFF -> Optional.of(stopped(stop, "the guest powered off"));
            case TERMINATED ->
                Optional.of(
                        stop != null
                                ? stopped(stop, "stopped")
                                : interrupted("QEMU was ended by a signal, as at a shutdown of its host"));
            case DESTROYED -> Optional.of(stopped(stop, "destroyed through libvirt, not by Drover"));
            case MIGRATED -> Optional.of(stopped(stop, "migrated through libvirt, not by Drover"));
            case CRASHED -> Optional.of(failed("the guest panicked, or QEMU crashed or was killed"));
            case OFF, MISSING ->
                Optional.of(
                        stop != null
                                ? stopped(stop, "stopped")
                                : interrupted("the guest is gone, as after a reboot of its host"));
        };
    }

    private static Verdict stopped(VmRecord.@Nullable Stop stop, String usualReason) {
        return new Verdict(
                stop != null && VmLeases.isLoss(stop),
                stop == null || stop.reason() == null ? usualReason : stop.reason(),
                null);
    }
}
