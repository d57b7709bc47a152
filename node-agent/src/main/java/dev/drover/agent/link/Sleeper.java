package dev.drover.agent.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.agent.work.Threads;
import dev.drover.protocol.Durations;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the machine to sleep by the site's command, and knows when that is over. */
public final class Sleeper {
    private static final Logger LOG = LoggerFactory.getLogger(Sleeper.class);

    /** A command such as {@code systemctl suspend} returns first, and the machine follows some time after. */
    private static final Duration LONGEST_DROWSING = Duration.ofMinutes(1);

    private static final long TICK_MILLIS = 100;
    private static final long SHORTEST_SLEEP_MILLIS = 2000;

    private final @Nullable String command;
    private CompletableFuture<String> awake = completedFuture("it has not slept");

    public Sleeper(@Nullable String command) {
        this.command = command;
    }

    /** Completes, with what happened, once the machine is known to be awake. */
    synchronized CompletableFuture<String> sleep() {
        if (awake.isDone() && command != null) {
            awake = CompletableFuture.supplyAsync(() -> run(command), task -> Threads.start("sleeper", task));
        }
        return awake;
    }

    /** A host that dialled while it was falling asleep would be called up, and then down, and never be woken. */
    void awaitAwake() {
        CompletableFuture<String> present;
        synchronized (this) {
            present = awake;
        }
        present.join();
    }

    private static String run(String command) {
        LOG.info("Going to sleep");
        ProcessBuilder shell =
                new ProcessBuilder("/bin/sh", "-c", command).inheritIO().redirectInput(new File("/dev/null"));
        shell.environment().keySet().removeIf(name -> name.startsWith("DROVER_"));
        try {
            long seen = System.currentTimeMillis();
            Process process = shell.start();
            // Nothing tells a process that it was asleep, but for the time that it did not see pass.
            for (long ticks = LONGEST_DROWSING.toMillis() / TICK_MILLIS; ticks > 0; ticks--) {
                Thread.sleep(TICK_MILLIS);
                long now = System.currentTimeMillis();
                if (now - seen > SHORTEST_SLEEP_MILLIS) {
                    return "this host has woken";
                } else if (!process.isAlive() && process.exitValue() != 0) {
                    return "--sleep-command exited with status " + process.exitValue();
                }
                seen = now;
            }
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            return "--sleep-command did not put this host to sleep within " + Durations.format(LONGEST_DROWSING);
        } catch (IOException | InterruptedException e) {
            return "--sleep-command could not be run: " + e;
        }
    }
}
