package dev.drover.agent.link;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.LogFile;
import dev.drover.agent.work.Runner;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.ToAgent.ReadLog;
import dev.drover.protocol.agent.ToServer.LogChunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Answers requests for logs, each on a thread of its own, since a user's file system may hang. */
final class LogReader implements AutoCloseable {
    private static final int MOST_READERS = 128;
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

    /** A log may be on NFS, where nothing tells of a write. */
    private static final Duration LOOK_AGAIN = Duration.ofMillis(50);

    private static final Duration OPEN_AGAIN = Duration.ofMillis(200);

    private final ExecutorService threads = new ThreadPoolExecutor(
            0, MOST_READERS, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), Threads.named("log-reader"));

    void read(Runner runner, ReadLog request, Consumer<LogChunk> answer) {
        try {
            threads.execute(() -> {
                try {
                    answer.accept(await(runner.log(request.attempt(), request.stderr()), request));
                } catch (IOException | RuntimeException e) {
                    answer.accept(failure(request, requireNonNullElse(e.getMessage(), e.toString())));
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
            });
        } catch (RejectedExecutionException e) {
            answer.accept(
                    failure(request, "The host is already serving " + MOST_READERS + " logs. Try again shortly."));
        }
    }

    private static LogChunk failure(ReadLog request, String why) {
        return new LogChunk(request.request(), "", 0, false, why);
    }

    /** Asks whether the log is complete before it looks at it, so that the last bytes are never missed. */
    private static LogChunk await(LogFile log, ReadLog request) throws IOException, InterruptedException {
        long deadline = System.nanoTime()
                + TimeUnit.MILLISECONDS.toNanos(Math.min(request.waitMillis(), LONGEST_WAIT.toMillis()));
        while (true) {
            boolean complete = log.complete();
            Optional<FileChannel> opened = log.open();
            if (opened.isPresent()) {
                try (FileChannel file = opened.get()) {
                    while (!complete && file.size() <= request.offset() && pause(LOOK_AGAIN, deadline)) {
                        complete = log.complete();
                    }
                    return chunk(file, request, complete);
                }
            }
            if (complete || !pause(OPEN_AGAIN, deadline)) {
                return new LogChunk(request.request(), "", 0, complete, null);
            }
        }
    }

    private static boolean pause(Duration pause, long deadline) throws InterruptedException {
        long left = deadline - System.nanoTime();
        TimeUnit.NANOSECONDS.sleep(Math.min(left, pause.toNanos()));
        return left > 0;
    }

    private static LogChunk chunk(FileChannel file, ReadLog request, boolean complete) throws IOException {
        long size = file.size();
        ByteBuffer bytes = ByteBuffer.allocate(
                (int) Math.max(0, Math.min(size - request.offset(), AgentProtocol.LOG_CHUNK_BYTES)));
        int read = Math.max(0, file.read(bytes, request.offset()));
        byte[] content = new byte[read];
        bytes.flip().get(content);
        return new LogChunk(request.request(), Base64.getEncoder().encodeToString(content), size, complete, null);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
