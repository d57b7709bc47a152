package dev.drover.server.api.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.server.api.read.StaleHosts;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class JobTextsTest {
    private Duration now = Duration.ZERO;
    private final JobTexts texts = new JobTexts(() -> now.toNanos());

    private void list(String actor, int bytes) {
        texts.remember(
                actor,
                new JobTexts.Text(
                        1, "ann", null, null, StaleHosts.Location.NOWHERE, new byte[bytes], new byte[0], new byte[0]));
    }

    @Test
    void aJobThatHasChangedIsReadAgain() {
        list("job/1", 1);

        assertThat(texts.remembered("job/1", 1)).isNotNull();
        assertThat(texts.remembered("job/1", 2)).isNull();
    }

    @Test
    void aJobThatNobodyListsAnyMoreIsForgotten() {
        list("job/1", 1);
        list("job/2", 1);
        now = Duration.ofMinutes(4);
        texts.remembered("job/1", 1);
        now = Duration.ofMinutes(6);
        list("job/3", 1);

        assertThat(texts.remembered("job/1", 1)).isNotNull();
        assertThat(texts.remembered("job/2", 1)).isNull();
    }

    @Test
    void theLeastLatelyUsedMakeRoom() {
        list("job/1", 30 << 20);
        list("job/2", 30 << 20);
        texts.remembered("job/1", 1);
        list("job/3", 30 << 20);

        assertThat(texts.remembered("job/1", 1)).isNotNull();
        assertThat(texts.remembered("job/2", 1)).isNull();
        assertThat(texts.remembered("job/3", 1)).isNotNull();
    }
}
