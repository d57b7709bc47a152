package dev.drover.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimesTest {
    @Test
    void agreesWithTheGeneralFormatter() {
        DateTimeFormatter general = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT)
                .withZone(ZoneOffset.UTC);
        new Random(1)
                .longs(5000, -70_000_000_000_000L, 260_000_000_000_000L)
                .mapToObj(Instant::ofEpochMilli)
                .forEach(time -> {
                    assertThat(Times.format(time)).isEqualTo(general.format(time));
                    assertThat(Times.parse(general.format(time))).isEqualTo(time);
                });
        assertThat(Times.parse("2030-01-31T23:00:00+01:00")).isEqualTo("2030-01-31T22:00:00Z");
        assertThatThrownBy(() -> Times.parse("2030-02-30T00:00:00.000Z")).isInstanceOf(DateTimeException.class);
    }
}
