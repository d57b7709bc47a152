package dev.drover.agent.vm;

import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A slow part of a VM's work. It has a thread of its own, so that its VM can still take orders and call it off. */
final class Step {
    interface Work {
        void run() throws IOException, InterruptedException;
    }

    /** @param failure absent if the work was done */
    record Result(Instant at, @Nullable Exception failure) {}

    private final AtomicReference<Result> result = new AtomicReference<>();
    private final Thread thread;
    private boolean calledOff;

    Step(Work work, Runnable whenOver) {
        thread = Threads.start("vm-step", () -> {
            Exception failure = null;
            try {
                work.run();
            } catch (IOException | InterruptedException | RuntimeException e) {
                failure = e;
            }
            result.set(new Result(Instant.now(), failure));
            whenOver.run();
        });
    }

    /** Absent until the work has returned, even if it was called off. */
    @Nullable
    Result result() {
        return result.get();
    }

    /** Only the first call interrupts, so that the work's own tidying is not cut short. */
    synchronized void callOff() {
        if (!calledOff) {
            calledOff = true;
            thread.interrupt();
        }
    }
}
