package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the agent keeps on disk of one VM: its latest attempt, and its disks, which outlive attempts.
 *
 * @param disks those that it has, or that this attempt is making
 * @param launch written before libvirt hears of the attempt: without it there can be no domain
 * @param outcome how the attempt ends. It is reported only in {@link Phase#ENDED}
 */
record VmRecord(
        int version,
        Attempt attempt,
        Phase phase,
        List<Disk> disks,
        boolean disksMade,
        @Nullable Instant cloneStartedAt,
        @Nullable Instant cloneFinishedAt,
        @Nullable Launch launch,
        @Nullable Instant startedAt,
        @Nullable Stop stop,
        @Nullable VmEnd outcome) {

    static final int VERSION = 1;

    enum Phase {
        ACTIVE,
        /** The outcome is known, and the domain may still exist. */
        ENDING,
        ENDED,
        FORGOTTEN
    }

    /** @param daemon the {@code --libvirt} setting that reaches the domain */
    record Launch(Instant at, String daemon) {}

    /** @param reason replaces the usual words for the end */
    record Stop(Instant killAt, @Nullable String reason) {}

    /** A new attempt, which takes over the disks that an earlier one made. */
    static VmRecord of(Attempt attempt, @Nullable VmRecord earlier) {
        List<Disk> disks = earlier != null && earlier.disksMade ? earlier.disks : List.of();
        return new VmRecord(
                VERSION, attempt, Phase.ACTIVE, disks, !disks.isEmpty(), null, null, null, null, null, null);
    }

    String id() {
        return attempt.workload().id();
    }

    boolean over() {
        return phase == Phase.ENDED || phase == Phase.FORGOTTEN;
    }

    VmReport report() {
        return new VmReport(attempt, cloneStartedAt, cloneFinishedAt, null, null, startedAt, over() ? outcome : null);
    }

    VmRecord cloning(List<Disk> planned, Instant at) {
        return new VmRecord(version, attempt, phase, planned, false, at, null, launch, startedAt, stop, outcome);
    }

    VmRecord cloned(Instant at) {
        return new VmRecord(version, attempt, phase, disks, true, cloneStartedAt, at, launch, startedAt, stop, outcome);
    }

    VmRecord launched(Launch how) {
        return with(phase, how, startedAt, stop, outcome);
    }

    VmRecord started(Instant at) {
        return with(phase, launch, at, stop, outcome);
    }

    /** A second request can bring the deadline forward, and give the reason that the first lacked. */
    VmRecord stopping(Stop asked) {
        Stop merged = stop == null
                ? asked
                : new Stop(
                        Collections.min(List.of(stop.killAt(), asked.killAt())),
                        stop.reason() == null ? asked.reason() : stop.reason());
        return with(phase, launch, startedAt, merged, outcome);
    }

    VmRecord ending(boolean failed, String reason, Instant at) {
        return with(Phase.ENDING, launch, startedAt, stop, VmEnd.of(at, failed, reason));
    }

    VmRecord ended(Instant at) {
        VmEnd how = requireNonNull(outcome);
        return with(Phase.ENDED, launch, startedAt, stop, VmEnd.of(at, how.failed(), how.reason()));
    }

    VmRecord forgotten() {
        return with(Phase.FORGOTTEN, launch, startedAt, stop, outcome);
    }

    private VmRecord with(
            Phase phase,
            @Nullable Launch launch,
            @Nullable Instant startedAt,
            @Nullable Stop stop,
            @Nullable VmEnd outcome) {
        return new VmRecord(
                version,
                attempt,
                phase,
                disks,
                disksMade,
                cloneStartedAt,
                cloneFinishedAt,
                launch,
                startedAt,
                stop,
                outcome);
    }
}
