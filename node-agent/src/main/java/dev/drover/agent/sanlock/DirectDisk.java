package dev.drover.agent.sanlock;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.sun.jna.LastErrorException;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.api.lockspace.LeaseArea;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Makes each call on another thread, which the caller abandons at its limit. An area has at most one write and two other calls
 * in the kernel, each with a thread and up to 1 MiB outside the heap, so stalled storage takes nothing that another area needs.
 */
public final class DirectDisk implements Disk {
    private static final ExecutorService THREADS =
            Executors.newCachedThreadPool(work -> Threads.named("lease-io").newThread(() -> {
                Libc.hurry();
                work.run();
            }));
    /** Kept for the life of the process, because an abandoned write outlives the disk that began it. */
    private static final Map<LeaseArea, Turns> TURNS = new ConcurrentHashMap<>();

    private record Turns(Semaphore writes, Semaphore others) {}

    private final Path path;
    private final Turns turns;
    private @Nullable DirectFile file;
    private int calls;
    private boolean closing;

    /** Opens nothing yet. */
    public DirectDisk(LeaseArea area) {
        path = Path.of(area.path());
        turns = TURNS.computeIfAbsent(area, unused -> new Turns(new Semaphore(1, true), new Semaphore(2, true)));
        // Loading the native library must not count against the first call's limit.
        requireNonNull(Libc.C);
    }

    @Override
    public Shape shape(Duration limit) throws LeaseException, InterruptedException {
        return call("open", turns.others(), limit, () -> DirectFile.shape(path));
    }

    @Override
    public void create(Duration limit) throws LeaseException, InterruptedException {
        call("create", turns.others(), limit, () -> {
            DirectFile.create(path);
            return true;
        });
    }

    @Override
    public byte[] read(long offset, int sectorBytes, int sectors, int keep, Duration limit)
            throws LeaseException, InterruptedException {
        return call("read", turns.others(), limit, () -> opened().read(offset, sectorBytes, sectors, keep));
    }

    @Override
    public void write(long offset, byte[] bytes, Duration limit) throws LeaseException, InterruptedException {
        call("write", turns.writes(), limit, () -> {
            opened().write(offset, bytes);
            return true;
        });
    }

    @Override
    public void awaitWrites(Duration limit) throws LeaseException, InterruptedException {
        take(turns.writes(), "write", limit);
        turns.writes().release();
    }

    @Override
    public synchronized void close() {
        closing = true;
        if (calls == 0 && file != null) {
            THREADS.execute(file::close);
            file = null;
        }
    }

    private <T> T call(String verb, Semaphore turn, Duration limit, Callable<T> work)
            throws LeaseException, InterruptedException {
        long end = System.nanoTime() + limit.toNanos();
        take(turn, verb, limit);
        begin();
        Future<T> result = THREADS.submit(() -> {
            try {
                return work.call();
            } finally {
                end();
                turn.release();
            }
        });
        try {
            return result.get(end - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw failure(verb, "no answer within " + limit.toMillis() + " ms");
        } catch (ExecutionException e) {
            throw failure(verb, reason(requireNonNullElse(e.getCause(), e)));
        }
    }

    private void take(Semaphore turn, String verb, Duration limit) throws LeaseException, InterruptedException {
        if (!turn.tryAcquire(limit.toNanos(), TimeUnit.NANOSECONDS)) {
            throw failure(verb, "an earlier call has still not returned");
        }
    }

    private synchronized void begin() {
        calls++;
        closing = false;
    }

    private synchronized void end() {
        calls--;
        if (closing) {
            close();
        }
    }

    /** Opening can hang too, so no lock is held over it. */
    private DirectFile opened() throws IOException {
        synchronized (this) {
            if (file != null) {
                return file;
            }
        }
        DirectFile fresh = DirectFile.open(path);
        synchronized (this) {
            if (file == null) {
                file = fresh;
            } else {
                THREADS.execute(fresh::close);
            }
            return file;
        }
    }

    private LeaseException failure(String verb, String reason) {
        return new LeaseException(
                LeaseException.Kind.IO,
                "Cannot %s %s: %s. Check the path, and this host's access to that storage."
                        .formatted(verb, path, reason));
    }

    private static String reason(Throwable cause) {
        if (cause instanceof LastErrorException error) {
            return Libc.C.strerror(error.getErrorCode());
        }
        if (cause instanceof NoSuchFileException) {
            return "there is no such file";
        }
        return cause instanceof AccessDeniedException
                ? "permission denied"
                : requireNonNullElse(cause.getMessage(), cause.toString());
    }
}
