package dev.drover.agent.job.transfer;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.job.state.LiveJob;
import dev.drover.agent.work.Threads;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries jobs' archives between the servers and the state directory. Only a supervisor opens one, as the job's owner. */
public final class FileStager implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FileStager.class);
    private static final int AT_ONCE = 8;

    private static final Duration PAUSE = Duration.ofSeconds(2);

    /** Why an archive did not get there. */
    public record Failure(Cause cause, String words) {}

    public enum Cause {
        /** A server has said no. */
        REFUSED,
        /** None has answered, and the job can wait no longer. */
        OUTAGE,
        /** The agent's own disk does not take it. */
        HOST
    }

    private interface Work {
        void run() throws IOException;
    }

    private final Path directory;
    private final ArchiveStore archives;
    private final Undelivered undelivered;
    private final Duration patience;
    private final ScheduledExecutorService threads = Threads.pool("file-stager", AT_ONCE);

    /** @param patience for how long servers may fail to take or give an archive */
    public FileStager(Path directory, ArchiveStore archives, Undelivered undelivered, Duration patience) {
        this.undelivered = undelivered;
        this.patience = patience;
        this.directory = directory;
        this.archives = archives;
    }

    /** A job that is being stopped gets no more. */
    public void fetch(LiveJob job, Consumer<Optional<Failure>> done) {
        threads.execute(new Delivery(job, "fetch the inputs", () -> download(job), done));
    }

    private void download(LiveJob job) throws IOException {
        if (job.stopping()) {
            return;
        }
        try (InputStream in = archives.inputs(job.attempt);
                LocalFile out = new LocalFile(directory.resolve(JobStore.inputs(job.name)))) {
            byte[] buffer = new byte[1 << 16];
            for (int count; !job.stopping() && (count = in.read(buffer)) >= 0; ) {
                out.write(buffer, count);
            }
        }
    }

    /** Its failures are unchecked, which tells them from the network's. */
    private static final class LocalFile implements AutoCloseable {
        private final OutputStream out;

        LocalFile(Path path) {
            try {
                out = new FileOutputStream(path.toFile());
            } catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
        }

        void write(byte[] bytes, int count) {
            try {
                out.write(bytes, 0, count);
            } catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
        }

        @Override
        public void close() throws IOException {
            out.close();
        }
    }

    public boolean hasOutputs(String name) {
        return Files.exists(directory.resolve(JobStore.outputs(name)));
    }

    /** A job that is being stopped gets one more try. */
    public void deliver(LiveJob job, Consumer<Optional<Failure>> done) {
        threads.execute(new Delivery(job, "deliver the outputs", () -> upload(job), done));
    }

    /** A store that has no room for all the outputs gets the first of them, and its refusal still stands. */
    private void upload(LiveJob job) throws IOException {
        Path outputs = directory.resolve(JobStore.outputs(job.name));
        try {
            archives.deliver(job.attempt, outputs);
        } catch (ArchiveStore.NoRoomException refusal) {
            Path part = Path.of(outputs + ".part");
            try {
                for (Path tried = outputs; TarPrefix.halve(tried, part) && !isTaken(job, part); ) {
                    tried = part;
                }
            } catch (IOException e) {
                LOG.warn("Cannot deliver a part of the outputs of job {}: {}", job.name, e.toString());
            }
            part.toFile().delete();
            throw refusal;
        }
    }

    private boolean isTaken(LiveJob job, Path part) throws IOException {
        try {
            archives.deliver(job.attempt, part);
            return true;
        } catch (ArchiveStore.NoRoomException e) {
            return false;
        }
    }

    /** Tells where the outputs now are: with their owner, or failing that where they were. */
    public void keep(JobRecord record, Consumer<Path> done) {
        Path outputs = directory.resolve(JobStore.outputs(JobStore.name(record.attempt())));
        threads.execute(() -> {
            try {
                done.accept(undelivered.keep(record, outputs));
            } catch (IOException e) {
                LOG.warn("Cannot give {} to its owner: {}", outputs, e.toString());
                done.accept(outputs);
            }
        });
    }

    public void discardInputs(String name) {
        directory.resolve(JobStore.inputs(name)).toFile().delete();
    }

    /** Only once they are somewhere else. */
    public void discardOutputs(String name) {
        directory.resolve(JobStore.outputs(name)).toFile().delete();
    }

    /** Tries until it has an outcome, and tells of that once. */
    private final class Delivery implements Runnable {
        private final LiveJob job;
        private final String what;
        private final Work work;
        private final Consumer<Optional<Failure>> done;
        private long deadline = System.nanoTime() + patience.toNanos();
        private boolean logged;

        Delivery(LiveJob job, String what, Work work, Consumer<Optional<Failure>> done) {
            this.job = job;
            this.what = what;
            this.work = work;
            this.done = done;
        }

        @Override
        public void run() {
            // A stop that comes during a try shows that a server is back, and so is no reason to give up.
            boolean stopping = job.stopping();
            try {
                work.run();
                done.accept(Optional.empty());
            } catch (ArchiveStore.RefusedException e) {
                fail(Cause.REFUSED, e);
            } catch (UncheckedIOException e) {
                fail(Cause.HOST, e);
            } catch (IOException | RuntimeException e) {
                if (e instanceof ArchiveStore.UnreachableException && !stopping) {
                    // No server could hear of the job's end either, so to give up would free nothing.
                    deadline = System.nanoTime() + patience.toNanos();
                    retry(e);
                } else if (stopping || System.nanoTime() - deadline > 0) {
                    fail(Cause.OUTAGE, e);
                } else {
                    retry(e);
                }
            }
        }

        private void retry(Exception cause) {
            if (!logged) {
                logged = true;
                LOG.warn("Cannot {} of job {} yet: {}", what, job.name, cause.toString());
            }
            var unused = threads.schedule(this, PAUSE.toMillis(), TimeUnit.MILLISECONDS);
        }

        private void fail(Cause cause, Exception e) {
            done.accept(Optional.of(new Failure(cause, requireNonNullElse(e.getMessage(), e.toString()))));
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
