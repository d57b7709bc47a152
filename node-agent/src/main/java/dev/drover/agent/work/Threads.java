package dev.drover.agent.work;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The agent's threads have names, and none keeps the JVM alive. */
public final class Threads {
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);

    private Threads() {}

    public static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static Thread start(String name, Runnable task) {
        Thread thread = named(name).newThread(task);
        thread.start();
        return thread;
    }

    /** One thread for tasks now or later. Once it is shut down it drops them. */
    public static ScheduledExecutorService serial(String name) {
        return pool(name, 1);
    }

    /** The same with several, each started when it is first needed. */
    public static ScheduledExecutorService pool(String name, int size) {
        ScheduledThreadPoolExecutor thread =
                new ScheduledThreadPoolExecutor(size, named(name), new ThreadPoolExecutor.DiscardPolicy());
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        return thread;
    }

    /** Runs the task again and again, with this pause between. An executor by itself would silently give up at the first failure. */
    public static void repeat(ScheduledExecutorService thread, Duration first, Duration pause, Runnable task) {
        var unused = thread.scheduleWithFixedDelay(
                () -> {
                    try {
                        task.run();
                    } catch (RuntimeException e) {
                        LOG.error(
                                "A task of thread {} failed, and will be run again",
                                Thread.currentThread().getName(),
                                e);
                    }
                },
                first.toMillis(),
                pause.toMillis(),
                TimeUnit.MILLISECONDS);
    }
}
