package dev.drover.agent.job;

import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Carries jobs' archives between the servers and the state directory. Only a supervisor opens one, as the job's owner. */
final class Couriers implements AutoCloseable {
    private static final int AT_ONCE = 8;
    private static final Duration LONGEST_OUTAGE = Duration.ofDays(1);
    private static final Duration PAUSE = Duration.ofSeconds(2);

    private final Path directory;
    private final Depot depot;
    private final ScheduledExecutorService threads = Threads.pool("courier", AT_ONCE);

    private interface Errand {
        void run() throws IOException;
    }

    Couriers(Path directory, Depot depot) {
        this.directory = directory;
        this.depot = depot;
    }

    /** Tells of the failure, in words, or of none. A job that is being stopped gets no more. */
    void fetch(LiveJob job, Consumer<Optional<String>> done) {
        Errand errand = () -> {
            try (InputStream in = depot.inputs(job.attempt);
                    OutputStream out = Files.newOutputStream(directory.resolve(JobStore.inputs(job.name)))) {
                byte[] buffer = new byte[1 << 16];
                for (int count; !job.stopping() && (count = in.read(buffer)) >= 0; ) {
                    out.write(buffer, 0, count);
                }
            }
        };
        persist(errand, job, Instant.now().plus(LONGEST_OUTAGE), Duration.ZERO, done);
    }

    boolean hasOutputs(String name) {
        return Files.exists(directory.resolve(JobStore.outputs(name)));
    }

    void deliver(LiveJob job, Consumer<Optional<String>> done) {
        persist(
                () -> depot.deliver(job.attempt, directory.resolve(JobStore.outputs(job.name))),
                job,
                Instant.now().plus(LONGEST_OUTAGE),
                Duration.ZERO,
                done);
    }

    void discard(String name) {
        directory.resolve(JobStore.inputs(name)).toFile().delete();
        directory.resolve(JobStore.outputs(name)).toFile().delete();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void persist(
            Errand errand, LiveJob job, Instant deadline, Duration delay, Consumer<Optional<String>> done) {
        threads.schedule(
                () -> {
                    try {
                        errand.run();
                        done.accept(Optional.empty());
                    } catch (IOException e) {
                        if (e instanceof Depot.RefusedException
                                || job.stopping()
                                || Instant.now().isAfter(deadline)) {
                            done.accept(Optional.of(String.valueOf(e.getMessage())));
                        } else {
                            persist(errand, job, deadline, PAUSE, done);
                        }
                    }
                },
                delay.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
