package dev.drover.it.scale;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Time, for a rig in which no wait is without an end. */
final class Waits {
    private Waits() {}

    static void sleep(Duration time) {
        long end = System.nanoTime() + time.toNanos();
        for (long left = time.toNanos(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    /** Whether it came true in time. A condition that is slow to check is checked seldom. */
    static boolean until(Duration patience, BooleanSupplier condition) {
        long began = System.nanoTime();
        for (long asked = began; !condition.getAsBoolean(); asked = System.nanoTime()) {
            if (System.nanoTime() - began > patience.toNanos()) {
                return false;
            }
            sleep(Duration.ofMillis(Math.min(1000, 10 + (long) (20_000 * secondsSince(asked)))));
        }
        return true;
    }

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    static double millisOf(Runnable action) {
        long began = System.nanoTime();
        action.run();
        return 1000 * secondsSince(began);
    }

    static double percentile(List<Double> values, int percent) {
        return values.stream().sorted().toList().get((int) Math.ceil(values.size() * percent / 100.0) - 1);
    }

    /** On a thread of its own: the common pool is one thread wide on two cores. */
    static <T> CompletableFuture<T> aside(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            thread.start();
        });
    }
}
