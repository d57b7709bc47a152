package dev.drover.cli.slurmtools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.reading.Directive;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SacctTest {
    @ParameterizedTest
    @CsvSource({"0:00, today", "9:30, 09:30", "noon, 12:00"})
    void aTimeWithNoDateIsOfTodayEvenIfItHasPassed(String written, String same) {
        assertThat(time(written)).isEqualTo(time(same));
    }

    private static Instant time(String text) {
        return Sacct.time(new Directive("--starttime", text, 0), Instant.EPOCH);
    }
}
