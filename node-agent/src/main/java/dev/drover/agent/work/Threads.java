package dev.drover.agent.work;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/** The agent's threads have names, and none keeps the JVM alive. */
public final class Threads {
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
}
