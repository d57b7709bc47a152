package dev.drover.agent.vm;

import java.util.concurrent.ThreadFactory;

/** Threads that never keep the agent from exiting, as one stuck in libvirt would. */
final class Threads {
    private Threads() {}

    static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    static Thread start(String name, Runnable task) {
        Thread thread = named(name).newThread(task);
        thread.start();
        return thread;
    }
}
