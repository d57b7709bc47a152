package dev.drover.agent.job;

import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.job.state.Tombstones;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Buries forgotten jobs and removes old logs, off the jobs' thread. Many jobs share one write of the tombstones. */
final class RecordCleaner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RecordCleaner.class);
    private static final Duration BATCH = Duration.ofMillis(500);
    private static final Duration LOG_CHECK = Duration.ofHours(1);

    private final JobStore store;
    private final KeptLogs logs;
    private final ScheduledExecutorService thread = Threads.serial("record-cleaner");
    private final Object burying = new Object();
    private final Set<String> forgotten = new HashSet<>();
    private volatile Tombstones tombstones;
    private boolean due;

    RecordCleaner(JobStore store, @Nullable Duration keepLogs, @Nullable Long logSpaceBytes) throws IOException {
        logs = new KeptLogs(store, logSpaceBytes);
        this.store = store;
        tombstones = store.tombstones();
        Threads.repeat(thread, Duration.ZERO, LOG_CHECK, () -> removeLogs(keepLogs));
    }

    /** Ahead of those on disk, where the records stand in for them until the next batch. */
    Tombstones tombstones() {
        return tombstones;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    synchronized void forget(Attempt attempt, boolean hasRecord) {
        tombstones = tombstones.with(attempt);
        if (hasRecord) {
            forgotten.add(JobStore.name(attempt));
        }
        if (!due) {
            due = true;
            thread.schedule(this::buryAndPrune, BATCH.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void buryAndPrune() {
        bury();
        if (logs.isOverBudget()) {
            removeLogs(null);
        }
    }

    private void bury() {
        synchronized (burying) {
            List<String> names;
            synchronized (this) {
                if (!due) {
                    return;
                }
                due = false;
                names = List.copyOf(forgotten);
                forgotten.clear();
            }
            try {
                store.save(tombstones);
                names.forEach(this::retire);
            } catch (IOException e) {
                LOG.warn(
                        "Cannot save the tombstones, so {} records stay until the next start: {}",
                        names.size(),
                        e.toString());
            }
        }
    }

    private void retire(String name) {
        try {
            store.retire(name);
            logs.add(name);
        } catch (IOException e) {
            LOG.warn("Cannot put away the record of job {}: {}", name, e.toString());
        }
    }

    /** Jobs that have only just been forgotten count too. */
    void retain(Duration keep) {
        thread.execute(() -> {
            bury();
            removeLogs(keep);
        });
    }

    private void removeLogs(@Nullable Duration keep) {
        try {
            logs.prune(keep == null ? Instant.MIN : Instant.now().minus(keep));
        } catch (IOException e) {
            LOG.warn("Cannot remove old logs: {}", e.toString());
        }
    }

    @Override
    public void close() {
        thread.shutdown();
        bury();
    }
}
