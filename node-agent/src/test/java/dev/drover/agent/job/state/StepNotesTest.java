package dev.drover.agent.job.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.HostList;
import dev.drover.protocol.Usage;
import dev.drover.protocol.api.job.Step;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StepNotesTest {
    private static final List<String> HOSTS = List.of("n1", "n2", "n3", "n4");
    private static final List<String> NOTES = List.of(
            "start 0 1000 3 6 0-1,3-3 two words",
            "start 1 2000 1 1 2-2 b",
            "end 0 3000 768 1500000 2",
            "end 1 4000 9 0 0");

    @Test
    void aStepHasItsHostsAndItsEnd() {
        assertThat(StepNotes.read(NOTES, HOSTS))
                .containsExactly(
                        new Step(
                                0,
                                "two words",
                                "n[1-2,4]",
                                3,
                                6,
                                Instant.ofEpochSecond(1),
                                Instant.ofEpochSecond(3),
                                3,
                                null,
                                new Usage(1.5, 2048)),
                        new Step(
                                1,
                                "b",
                                "n3",
                                1,
                                1,
                                Instant.ofEpochSecond(2),
                                Instant.ofEpochSecond(4),
                                137,
                                9,
                                new Usage(0, 0)));
    }

    @Test
    void damagedNotesArePassedOver() {
        List<String> pieces = List.of("9999", "-", ",", " ", "99999999999999999999", "\n", "");
        Random random = new Random(18);
        for (int round = 0; round < 3000; round++) {
            List<String> notes = NOTES.stream()
                    .map(note -> new StringBuilder(note)
                            .insert(random.nextInt(note.length()), pieces.get(random.nextInt(pieces.size())))
                            .toString())
                    .toList();
            assertThat(StepNotes.read(notes, HOSTS))
                    .hasSizeLessThanOrEqualTo(2)
                    .allMatch(step -> HOSTS.containsAll(HostList.expand(step.hosts())));
        }
    }
}
