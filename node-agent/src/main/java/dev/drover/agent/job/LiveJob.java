package dev.drover.agent.job;

import dev.drover.protocol.agent.Attempt;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** What is kept in memory of an attempt that has not ended. Only the jobs' thread changes it. */
final class LiveJob {
    private static final Duration LONGEST_GRACE = Duration.ofDays(3650);

    final Attempt attempt;
    final String name;
    final List<Integer> gpus;

    /** Counts down once the launcher has said whether an earlier agent's job has a supervisor. */
    final CountDownLatch adopted;

    final CountDownLatch over = new CountDownLatch(1);
    int supervisorsLost;

    private final Launcher launcher;
    private @Nullable Duration grace;
    private @Nullable String stopReason;

    LiveJob(JobRecord record, boolean inherited, Launcher launcher) {
        this.launcher = launcher;
        attempt = record.attempt();
        name = JobStore.name(attempt);
        gpus = record.gpus();
        adopted = new CountDownLatch(inherited ? 1 : 0);
    }

    void supervise() {
        launcher.supervise(name);
        passOnStop();
    }

    void watch() {
        launcher.watch(name);
        passOnStop();
    }

    void stop(Duration grace, @Nullable String reason) {
        this.grace = grace.compareTo(LONGEST_GRACE) > 0 ? LONGEST_GRACE : grace;
        stopReason = reason;
        passOnStop();
    }

    boolean stopping() {
        return grace != null;
    }

    @Nullable
    String stopReason() {
        return stopReason;
    }

    /** Said again to each new supervisor and launcher, since the last may have died with it. */
    private void passOnStop() {
        if (grace != null) {
            launcher.stop(name, grace, stopReason);
        }
    }
}
