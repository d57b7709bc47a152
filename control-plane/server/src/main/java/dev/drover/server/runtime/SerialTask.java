package dev.drover.server.runtime;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A background task that may be asked for at any time. One run goes at a time, and at most one waits. */
public final class SerialTask {
    private final Supplier<CompletableFuture<?>> task;
    private final Consumer<Throwable> failed;
    private CompletableFuture<?> last = completedFuture(null);
    private boolean waiting;

    public SerialTask(Supplier<CompletableFuture<?>> task, Consumer<Throwable> failed) {
        this.task = task;
        this.failed = failed;
    }

    /** Returns at once. */
    public synchronized void request() {
        if (!waiting) {
            waiting = true;
            last = last.thenCompose(before -> run()).exceptionally(failure -> {
                failed.accept(failure);
                return null;
            });
        }
    }

    private synchronized CompletableFuture<?> run() {
        waiting = false;
        return task.get();
    }
}
