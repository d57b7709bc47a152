package dev.drover.agent.job.state;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is kept in memory of an attempt that has not ended. Only the jobs' thread changes it. */
public final class LiveJob {
    private static final Duration LONGEST_GRACE = Duration.ofDays(3650);

    public final Attempt attempt;
    public final String name;
    public final String owner;
    public final String tmpDir;
    public final List<Integer> gpus;
    public final List<Integer> processors;
    /** The files in the cache where its image may be. */
    public final List<String> cachedImages;

    public final boolean hasFiles;

    /** Counts down once the launcher has said whether an earlier agent's job has a supervisor. */
    public final CountDownLatch adopted;

    public final CountDownLatch over = new CountDownLatch(1);
    public int supervisorsLost;

    /** Its files are on their way, and it has no supervisor meanwhile. */
    public boolean inTransit;

    /** Absent for a job that has none. */
    @Nullable
    public JobLeases leases;

    /** Its last record, while its leases are being released. */
    @Nullable
    public JobRecord end;

    private final Launcher launcher;
    private volatile @Nullable Duration grace;
    private @Nullable String stopReason;
    private Order.@Nullable Suspend suspension;

    public LiveJob(JobRecord record, boolean inherited, Launcher launcher) {
        this.launcher = launcher;
        attempt = record.attempt();
        name = JobStore.name(attempt);
        owner = String.join("", record.all("owner"));
        tmpDir = String.join("", record.all("tmpDir"));
        gpus = record.numbers("gpu");
        processors = record.numbers("processor");
        cachedImages = Stream.of("cachedImage", "publicImage")
                .flatMap(field -> record.all(field).stream())
                .toList();
        hasFiles = record.has("outputArchive");
        adopted = new CountDownLatch(inherited ? 1 : 0);
    }

    public void supervise() {
        launcher.supervise(name);
        passOnOrders();
    }

    public void watch() {
        if (!inTransit) {
            launcher.watch(name);
            passOnOrders();
        }
    }

    public void stop(Duration grace, @Nullable String reason) {
        this.grace = grace.compareTo(LONGEST_GRACE) > 0 ? LONGEST_GRACE : grace;
        stopReason = reason;
        passOnOrders();
    }

    /** The supervisor keeps the highest serial too, since it outlives the agent. */
    public void suspend(Order.Suspend order) {
        if (suspension == null || order.serial() >= suspension.serial()) {
            suspension = order;
            passOnOrders();
        }
    }

    /** The supervisor keeps the limit, and notes the serial. The server repeats its order until a report has that. */
    public void setWalltime(Order.SetWalltime order) {
        launcher.setWalltime(name, order.serial(), order.walltimeSeconds());
    }

    public boolean stopping() {
        return grace != null;
    }

    @Nullable
    public String stopReason() {
        return stopReason;
    }

    /** Said again to each new supervisor and launcher, since the last may have died with it. */
    private void passOnOrders() {
        if (grace != null) {
            launcher.stop(name, grace, stopReason);
        } else if (suspension != null) {
            launcher.suspend(name, suspension.serial(), suspension.suspended());
        }
    }
}
