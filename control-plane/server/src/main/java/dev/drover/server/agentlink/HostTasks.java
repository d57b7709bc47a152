package dev.drover.server.agentlink;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Runs slow tasks for hosts off the actors' threads: one at a time for each host, which also bounds the queue. */
final class HostTasks {
    private static final int AT_ONCE = 16;

    private final Executor threads;
    private final Set<String> underWay = ConcurrentHashMap.newKeySet();

    interface Task {
        void run() throws IOException, InterruptedException;
    }

    HostTasks(String name) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                AT_ONCE, AT_ONCE, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> new Thread(task, name));
        pool.allowCoreThreadTimeOut(true);
        threads = pool;
    }

    /** Does nothing while the host has one under way. */
    void start(String host, Task task, Consumer<String> failed) {
        if (underWay.add(host)) {
            threads.execute(() -> {
                try {
                    task.run();
                } catch (IOException e) {
                    failed.accept(String.valueOf(e.getMessage()));
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                } finally {
                    underWay.remove(host);
                }
            });
        }
    }
}
