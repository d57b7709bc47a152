package dev.drover.agent.work;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ThreadsTest {
    @Test
    void aRepeatedTaskOutlivesItsFailure() throws InterruptedException {
        ScheduledExecutorService thread = Threads.serial("test");
        CountDownLatch runs = new CountDownLatch(2);
        Threads.repeat(thread, Duration.ZERO, Duration.ofMillis(1), () -> {
            runs.countDown();
            if (runs.getCount() == 1) {
                throw new IllegalStateException("planted");
            }
        });
        try {
            assertThat(runs.await(30, TimeUnit.SECONDS)).isTrue();
        } finally {
            thread.shutdownNow();
        }
    }
}
