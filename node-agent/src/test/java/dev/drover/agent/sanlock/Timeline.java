package dev.drover.agent.sanlock;

import dev.drover.agent.work.Threads;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Runs blocking code on a simulated clock. Each fibre is a thread, but only one runs at a time, so a seed fixes all that happens. */
final class Timeline {
    interface Body {
        void run() throws Exception;
    }

    /** Unwinds a fibre whose process has died. */
    static final class Killed extends Error {
        private static final long serialVersionUID = 1;
    }

    private record Event(long at, long order, Runnable action, Semaphore fibre) {}

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private final Semaphore finished = new Semaphore(0);
    private Semaphore running;
    private Throwable failure;
    private long now = TimeUnit.SECONDS.toNanos(1);
    private long order;

    long now() {
        return now;
    }

    void after(long nanos, Runnable action) {
        events.add(new Event(now + nanos, order++, action, null));
    }

    void spawn(Body body) {
        Semaphore fibre = new Semaphore(0);
        events.add(new Event(now, order++, null, fibre));
        Threads.start("fibre", () -> {
            fibre.acquireUninterruptibly();
            try {
                body.run();
            } catch (Killed expected) {
                // Its process is gone.
            } catch (Exception | AssertionError e) {
                failure = failure == null ? e : failure;
            } finally {
                handOver();
            }
        });
    }

    void pause(long nanos) {
        Semaphore fibre = running;
        events.add(new Event(now + nanos, order++, null, fibre));
        handOver();
        fibre.acquireUninterruptibly();
        if (failure != null) {
            throw new Killed();
        }
    }

    /** Until every fibre has ended. The first failure ends them all. */
    Optional<Throwable> run() {
        handOver();
        finished.acquireUninterruptibly();
        return Optional.ofNullable(failure);
    }

    private void handOver() {
        for (Event next = events.poll(); next != null; next = events.poll()) {
            now = next.at();
            if (next.fibre() != null) {
                running = next.fibre();
                running.release();
                return;
            }
            next.action().run();
        }
        finished.release();
    }
}
