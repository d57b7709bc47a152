package dev.drover.agent.job;

import dev.drover.agent.job.state.LiveJob;
import dev.drover.agent.work.Programs;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.Sizes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends the job that is filling the disk where all jobs have their TMPDIR, before the others' writes fail. */
final class ScratchGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ScratchGuard.class);
    private static final long MOST_KEPT_FREE = 1L << 30;
    private static final long FASTEST_BYTES_A_MILLI = 4 << 20;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final File disk;
    private final Supplier<Collection<LiveJob>> jobs;
    private final BiConsumer<LiveJob, String> end;
    private final ScheduledExecutorService thread = Threads.serial("scratch");

    ScratchGuard(Path tmpDir, Supplier<Collection<LiveJob>> jobs, BiConsumer<LiveJob, String> end) {
        disk = tmpDir.toFile();
        this.jobs = jobs;
        this.end = end;
        thread.execute(this::check);
    }

    /** No event tells of a disk that fills, so it looks again by when the fastest writer could be near its end. */
    private void check() {
        long floor = Math.min(disk.getTotalSpace() / 20, MOST_KEPT_FREE);
        long free = disk.getUsableSpace();
        long began = System.nanoTime();
        try {
            if (free < floor) {
                endLargest(floor);
            }
        } catch (InterruptedException e) {
            return;
        }
        long spent = Duration.ofNanos(System.nanoTime() - began).toMillis();
        long pause = Math.max(Math.max(250, 10 * spent), (free - floor) / FASTEST_BYTES_A_MILLI);
        var unused = thread.schedule(this::check, Math.min(pause, 30_000), TimeUnit.MILLISECONDS);
    }

    /** A disk that something else has filled is no job's fault, so the owner must hold more than is kept free. */
    private void endLargest(long floor) throws InterruptedException {
        Map<LiveJob, Long> sizes = new HashMap<>();
        Map<String, Long> owners = new HashMap<>();
        for (LiveJob job : jobs.get()) {
            long bytes = sizeOf(job.tmpDir);
            sizes.put(job, bytes);
            owners.merge(job.owner, bytes, Long::sum);
        }
        sizes.keySet().stream()
                .max(Comparator.comparing((LiveJob job) -> owners.getOrDefault(job.owner, 0L))
                        .thenComparing(job -> sizes.getOrDefault(job, 0L)))
                .filter(job -> owners.getOrDefault(job.owner, 0L) > floor)
                .ifPresent(job -> end.accept(
                        job,
                        "out of scratch space: its TMPDIR took " + Sizes.format(sizes.getOrDefault(job, 0L))
                                + ", and the host's disk was nearly full"));
    }

    /** By blocks, which Java cannot count. A file that goes meanwhile is no failure. */
    private static long sizeOf(String directory) throws InterruptedException {
        try {
            String said = Programs.run(List.of("sh", "-c", "exec du -sxB1 -- \"$0\" 2>/dev/null", directory), PATIENCE)
                    .output();
            return said.isEmpty() ? 0 : Long.parseLong(said.substring(0, said.indexOf('\t')));
        } catch (IOException e) {
            LOG.warn("Cannot measure {}: {}", directory, e.toString());
            return 0;
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
