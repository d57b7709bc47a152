package dev.drover.server.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Report;
import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.Value;
import org.jspecify.annotations.Nullable;

/** HTCondor's {@code on_exit_hold} and {@code on_exit_remove}, for a job that has ended by itself. */
record ExitRules(Job job, Report.JobEnd end) {
    boolean holds() {
        return Boolean.TRUE.equals(truth(job.spec().onExitHold()));
    }

    /** Absent if the job has no such rule, or its rule gives neither true nor false. */
    @Nullable
    Boolean removes() {
        return truth(job.spec().onExitRemove());
    }

    private @Nullable Boolean truth(@Nullable String rule) {
        Integer code = end.exitCode();
        Integer signal = end.signal();
        if (rule == null || code == null) {
            return null;
        }
        long started = requireNonNullElse(job.startedAt(), end.at()).getEpochSecond();
        Ad ad = Ad.builder()
                .put("ExitBySignal", Value.of(signal != null))
                .put(signal == null ? "ExitCode" : "ExitSignal", Value.of((long) requireNonNullElse(signal, code)))
                .put("ExitStatus", Value.of((long) code))
                .put("NumJobStarts", Value.of((long) job.attempts()))
                .put("JobRunCount", Value.of((long) job.attempts()))
                .put("NumJobCompletions", Value.of(job.past().retries() + 1L))
                .put("QDate", Value.of(job.submittedAt().getEpochSecond()))
                .put("JobStartDate", Value.of(started))
                .put("JobCurrentStartDate", Value.of(started))
                .put("CurrentTime", Value.of(end.at().getEpochSecond()))
                .build();
        return Expression.parse(rule).evaluate(ad, Ad.builder().build(), end.at()) instanceof Value.Numeric number
                ? number.asDouble() != 0
                : null;
    }
}
