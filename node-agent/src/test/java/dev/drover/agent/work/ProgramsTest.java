package dev.drover.agent.work;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgramsTest {
    @Test
    void outputBeyondWhatAPipeHoldsIsReadWhole() throws IOException, InterruptedException {
        Programs.Result result = Programs.run(List.of("seq", "40000"), Duration.ofMinutes(1));
        assertThat(result.output().lines()).hasSize(40_000).endsWith("40000");
    }

    @Test
    void aProgramIsEndedAtItsDeadline() {
        assertThatIOException()
                .isThrownBy(() -> Programs.run(List.of("sleep", "60"), Duration.ofSeconds(1)))
                .withMessage("sleep did not finish in 1 s");
    }
}
