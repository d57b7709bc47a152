package dev.drover.cli.local;

import dev.drover.cli.client.Client;
import java.io.IOException;
import java.time.Duration;

/** Waits on other processes, which have no way to tell us. */
final class Poll {
    private static final Duration INTERVAL = Duration.ofMillis(50);

    private Poll() {}

    interface Condition {
        boolean holds() throws IOException;
    }

    static boolean until(Duration limit, Condition condition) throws IOException {
        long began = System.nanoTime();
        while (!condition.holds()) {
            if (System.nanoTime() - began > limit.toNanos()) {
                return false;
            }
            Client.pause(INTERVAL);
        }
        return true;
    }
}
