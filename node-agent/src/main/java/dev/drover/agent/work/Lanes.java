package dev.drover.agent.work;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs tasks one after another for each key, and side by side across keys, so a hung call delays only its own work. */
public final class Lanes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Lanes.class);
    private static final int MOST_WAITING = 256;

    private final ThreadPoolExecutor threads;
    private final Map<Object, Deque<Runnable>> waiting = new HashMap<>();

    /** A busy lane has a thread of its own, so the host's slots bound their number. */
    public Lanes(String name) {
        threads = new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, 1, TimeUnit.MINUTES, new SynchronousQueue<>(), Threads.named(name));
    }

    /** Starting a thread waits for it to be scheduled, so on a busy host a burst of new lanes would start one by one. */
    public void keepReady(int lanes) {
        threads.setCorePoolSize(lanes);
        threads.prestartAllCoreThreads();
    }

    /** Drops the task, and returns false, if its lane is full or closed: whatever matters is asked for again. */
    public synchronized boolean run(Object key, Runnable task) {
        if (threads.isShutdown()) {
            return false;
        }
        Deque<Runnable> lane = waiting.get(key);
        if (lane == null) {
            waiting.put(key, new ArrayDeque<>());
            threads.execute(() -> drain(key, task));
        } else if (lane.size() < MOST_WAITING) {
            lane.add(task);
        } else {
            LOG.warn("{} is stuck with {} tasks waiting; dropped one more", key, MOST_WAITING);
            return false;
        }
        return true;
    }

    private void drain(Object key, Runnable first) {
        for (Runnable task = first; task != null; task = next(key)) {
            try {
                task.run();
            } catch (RuntimeException e) {
                LOG.error("A task of {} failed", key, e);
            }
        }
    }

    private synchronized @Nullable Runnable next(Object key) {
        Runnable task =
                threads.isShutdown() ? null : requireNonNull(waiting.get(key)).poll();
        if (task == null) {
            waiting.remove(key);
        }
        return task;
    }

    @Override
    public synchronized void close() {
        threads.shutdownNow();
    }
}
