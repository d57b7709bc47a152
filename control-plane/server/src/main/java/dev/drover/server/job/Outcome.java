package dev.drover.server.job;

import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobState;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a job ended. */
public record Outcome(
        JobState state,
        @Nullable String reason,
        @Nullable Integer exitCode,
        @Nullable Integer signal,
        @Nullable Usage usage,
        Instant at) {
    private static final List<String> SIGNALS = List.of(
            "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
            "TERM");

    static Outcome cancelledUnstarted(Instant at) {
        return new Outcome(JobState.CANCELLED, "cancelled before it started", null, null, null, at);
    }

    static Outcome failed(Report.JobEnd end, String why) {
        return new Outcome(JobState.FAILED, why, end.exitCode(), end.signal(), end.usage(), end.at());
    }

    /** It has no exit status, since that would only say how the job took its TERM. */
    static Outcome interrupted(Report.JobEnd end, String why) {
        return new Outcome(JobState.FAILED, why, null, null, end.usage(), end.at());
    }

    /** A cancel that was acknowledged stands even if the job ended first; its true exit status is kept. */
    static Outcome of(Report.JobEnd end, boolean cancelled) {
        String fault = fault(end);
        JobState state = cancelled ? JobState.CANCELLED : fault == null ? JobState.SUCCEEDED : JobState.FAILED;
        return new Outcome(
                state, cancelled ? "stopped on request" : fault, end.exitCode(), end.signal(), end.usage(), end.at());
    }

    private static @Nullable String fault(Report.JobEnd end) {
        Integer signal = end.signal();
        if (end.failure() != null) {
            return end.failure();
        } else if (signal != null) {
            return "killed by signal " + signal
                    + (signal >= 1 && signal <= SIGNALS.size() ? " (SIG" + SIGNALS.get(signal - 1) + ")" : "");
        } else if (end.exitCode() == null) {
            return "its exit status is lost";
        }
        return end.exitCode() == 0 ? null : "exited with status " + end.exitCode();
    }
}
