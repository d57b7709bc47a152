package dev.drover.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Durations;
import dev.drover.protocol.RefusedException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
    @Test
    void columnsLineUpWhateverTheTextHolds() {
        Table table =
                new Table().row("NAME", "HOST", "DETAIL").row("世界", null, null).row("a\033[2J\n", "h", "\u202eok");

        assertThat(table).hasToString("""
                NAME          HOST  DETAIL
                世界          -
                a\\u001b[2J\\n  h     \\u202eok
                """);
    }

    @Test
    void wordsAreQuotedAsAShellNeeds() {
        assertThat(Stream.of("a-1/é", "", "it's $x").map(Text::quoted)).containsExactly("a-1/é", "''", "'it'\\''s $x'");
    }

    @ParameterizedTest
    @CsvSource({
        "90s,1m30s",
        "1h30m,1h30m",
        "01:30:00,1h30m",
        "100:00:00,4d4h",
        "1.5H,1h30m",
        "2d,2d",
        "250ms,250ms",
        "4.25s,4.2s",
        "0s,0ms"
    })
    void durationsReadAndPrint(String typed, String shown) {
        assertThat(Durations.format(Durations.parse(typed))).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"90", "1:30", "", "-5s", "1h30", "30m1h", "00:61:00", "99999999999999999999s"})
    void anUnclearDurationIsRefused(String typed) {
        assertThatThrownBy(() -> Durations.parse(typed))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("like 90s");
    }
}
