package dev.drover.it.simulation;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Random;

/** Simulated time, and messages that are dropped, delayed and repeated until the weather clears. */
final class Network {
    final Random random;
    boolean stormy = true;

    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::atMillis).thenComparingLong(Task::order));
    private long nowMillis;
    private long scheduled;

    private record Task(long atMillis, long order, Runnable action) {}

    Network(long seed) {
        random = new Random(seed);
    }

    long nowMillis() {
        return nowMillis;
    }

    Instant now() {
        return Instant.parse("2026-01-01T00:00:00Z").plusMillis(nowMillis);
    }

    boolean chance(double probability) {
        return stormy && random.nextDouble() < probability;
    }

    void after(long delayMillis, Runnable action) {
        tasks.add(new Task(nowMillis + delayMillis, scheduled++, action));
    }

    void every(long periodMillis, Runnable action) {
        after(periodMillis, () -> {
            action.run();
            every(periodMillis, action);
        });
    }

    void carry(Runnable arrival) {
        int copies = chance(0.1) ? 0 : chance(0.15) ? 2 : 1;
        for (int copy = 0; copy < copies; copy++) {
            after(random.nextInt(chance(0.05) ? 120_000 : chance(0.2) ? 3_000 : 20), arrival);
        }
    }

    void runFor(Duration span) {
        long end = nowMillis + span.toMillis();
        while (!tasks.isEmpty() && tasks.peek().atMillis() <= end) {
            Task task = tasks.remove();
            nowMillis = task.atMillis();
            task.action().run();
        }
        nowMillis = end;
    }
}
