package dev.drover.server.notice;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that repeats a step, which says how long it may then sleep unless it is woken. */
final class Worker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    /** A server is woken only for what it has stored itself. This is for what another stored just before it died. */
    private static final Duration LONGEST_SLEEP = Duration.ofMinutes(1);

    private static final Duration RETRY = Duration.ofSeconds(1);

    private final Semaphore woken = new Semaphore(0);
    private final Thread thread;
    private volatile boolean closed;

    Worker(String name, Callable<Duration> step) {
        thread = new Thread(() -> run(step), name);
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    void wake() {
        woken.release();
    }

    private void run(Callable<Duration> step) {
        try {
            for (boolean failing = false; !closed; ) {
                woken.drainPermits();
                Duration sleep = RETRY;
                try {
                    sleep = step.call();
                    failing = false;
                } catch (InterruptedException e) {
                    throw e;
                } catch (Exception e) {
                    if (!failing && !closed) {
                        LOG.warn(
                                "The thread {} cannot do its work, and will keep trying: {}",
                                thread.getName(),
                                e.toString());
                    }
                    failing = true;
                }
                boolean unused = woken.tryAcquire(
                        Math.min(sleep.toMillis(), LONGEST_SLEEP.toMillis()) + 1, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            LOG.debug("The thread {} has stopped", thread.getName());
        }
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }
}
