package dev.drover.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizesTest {
    @ParameterizedTest
    @CsvSource({
        "512M,536870912",
        "1.5GiB,1610612736",
        "4gb,4294967296",
        "64 MiB,67108864",
        "1b,1",
        ".5k,512",
        "0.0001K,1"
    })
    void readsEverySpelling(String text, long bytes) {
        assertThat(Sizes.parse(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"512,ambiguous", "-1G,negative", "lots,not a size", "1X,not a size", "99999P,too large"})
    void refusesWithTheCause(String text, String cause) {
        assertThatThrownBy(() -> Sizes.parse(text))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource({"0,0 B", "1023,1023 B", "67108864,64 MiB", "1610612736,1.5 GiB"})
    void writesForPeople(long bytes, String text) {
        assertThat(Sizes.format(bytes)).isEqualTo(text);
    }
}
