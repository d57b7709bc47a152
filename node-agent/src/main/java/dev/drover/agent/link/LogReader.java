package dev.drover.agent.link;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Gap;
import dev.drover.agent.work.LogFile;
import dev.drover.agent.work.Runner;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.ToAgent.ReadLog;
import dev.drover.protocol.agent.ToServer.LogChunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers requests for logs. Each look at a file has a thread of its own, since a user's file system may hang, but one
 * who waits for more holds no thread between looks.
 */
final class LogReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LogReader.class);
    private static final int MOST_LOOKS_AT_ONCE = 128;
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

    /** A log may be on NFS, where nothing tells of a write. A quiet one is looked at less and less often. */
    private static final long SHORTEST_PAUSE_MILLIS = 20;

    private static final long LONGEST_PAUSE_MILLIS = 250;

    private final ExecutorService threads = new ThreadPoolExecutor(
            0, MOST_LOOKS_AT_ONCE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), Threads.named("log-reader"));

    void read(Runner runner, ReadLog request, Consumer<LogChunk> answer) {
        new Read(runner, request, answer).lookSoon();
    }

    private final class Read {
        private final Runner runner;
        private final ReadLog request;
        private final Consumer<LogChunk> answer;
        private final long deadline;
        private @Nullable FileChannel file;
        private long pauseMillis = SHORTEST_PAUSE_MILLIS;

        Read(Runner runner, ReadLog request, Consumer<LogChunk> answer) {
            this.runner = runner;
            this.request = request;
            this.answer = answer;
            deadline = System.nanoTime()
                    + TimeUnit.MILLISECONDS.toNanos(Math.min(request.waitMillis(), LONGEST_WAIT.toMillis()));
        }

        void lookSoon() {
            try {
                threads.execute(this::look);
            } catch (RejectedExecutionException e) {
                if (!lookLater()) {
                    finish(new LogChunk(request.request(), "", 0, false, null, true));
                }
            }
        }

        private boolean lookLater() {
            long left = deadline - System.nanoTime();
            if (left > 0) {
                long pause = Math.min(left, TimeUnit.MILLISECONDS.toNanos(pauseMillis));
                pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
                CompletableFuture.delayedExecutor(pause, TimeUnit.NANOSECONDS, Runnable::run)
                        .execute(this::lookSoon);
            }
            return left > 0;
        }

        /** Asks whether the log is complete before it looks at it, so that the last bytes are never missed. */
        private void look() {
            try {
                LogFile log = runner.log(request.attempt(), request.stderr());
                boolean complete = log.complete();
                if (file == null) {
                    file = log.open().orElse(null);
                }
                long size = file == null ? 0 : file.size();
                if (complete || size > request.offset() || !lookLater()) {
                    finish(chunk(log, size, complete));
                }
            } catch (IOException | RuntimeException e) {
                finish(new LogChunk(
                        request.request(), "", 0, false, requireNonNullElse(e.getMessage(), e.toString()), false));
            }
        }

        /** Looks for a gap after it has read, since one may have grown over those bytes meanwhile. */
        private LogChunk chunk(LogFile log, long size, boolean complete) throws IOException {
            Path kept = size > request.offset() ? log.kept().orElse(null) : null;
            for (long from = request.offset(); ; ) {
                ByteBuffer bytes =
                        ByteBuffer.allocate((int) Math.max(0, Math.min(size - from, AgentProtocol.LOG_CHUNK_BYTES)));
                int read = file == null ? 0 : file.read(bytes, from);
                Gap gap = kept == null ? new Gap(size, size) : Gap.after(kept, from, size);
                if (gap.from() > from || gap.bytes() == 0) {
                    byte[] content = Arrays.copyOf(bytes.array(), (int) Math.max(0, Math.min(read, gap.from() - from)));
                    return new LogChunk(
                            request.request(),
                            Base64.getEncoder().encodeToString(content),
                            size,
                            complete,
                            null,
                            false,
                            from == request.offset() ? null : from - request.offset());
                }
                from = gap.to();
            }
        }

        private void finish(LogChunk chunk) {
            try (FileChannel opened = file) {
                answer.accept(chunk);
            } catch (IOException e) {
                LOG.debug("Cannot close a log: {}", e.toString());
            }
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
