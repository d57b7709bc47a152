package dev.drover.persistence.journal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import scala.jdk.javaapi.FutureConverters;

class BatcherTest {
    @Test
    void aTripThatThrowsFailsOnlyItsOwnRequests() {
        Batcher<String, String> batcher = new Batcher<>(
                "test",
                request -> 1,
                1,
                batch -> batch.forEach(waiting -> {
                    if (waiting.request().equals("deep")) {
                        throw new StackOverflowError();
                    }
                    waiting.answer().success(waiting.request());
                }));

        assertThat(FutureConverters.asJava(batcher.ask("deep")))
                .failsWithin(30, TimeUnit.SECONDS)
                .withThrowableThat()
                .withRootCauseInstanceOf(StackOverflowError.class);
        assertThat(FutureConverters.asJava(batcher.ask("next")))
                .succeedsWithin(30, TimeUnit.SECONDS)
                .isEqualTo("next");
    }
}
