package dev.drover.cli.command;

import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** One direction of a terminal's traffic, on a thread of its own. */
public interface Relay {
    void run() throws IOException, InterruptedException;

    /** A failure ends the whole command, through its status. */
    static Thread start(CompletableFuture<Integer> status, Relay relay) {
        Thread thread = new Thread(() -> {
            try {
                relay.run();
            } catch (IOException e) {
                status.completeExceptionally(Failure.failed("Cannot read the input: " + Failure.describe(e) + "."));
            } catch (InterruptedException | RuntimeException e) {
                status.completeExceptionally(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
