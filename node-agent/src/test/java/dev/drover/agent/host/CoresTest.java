package dev.drover.agent.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two NUMA nodes of four cores. Core N has the threads N and N + 8. */
class CoresTest {
    @TempDir
    Path sysfs;

    private final BitSet allowed = new BitSet();

    @BeforeEach
    void describe() throws IOException {
        allowed.set(0, 16);
        for (int thread = 0; thread < 16; thread++) {
            Files.createDirectories(sysfs.resolve("cpu" + thread + "/node" + thread % 8 / 4));
            Path topology = Files.createDirectories(sysfs.resolve("cpu" + thread + "/topology"));
            Files.writeString(topology.resolve("thread_siblings_list"), thread % 8 + "," + (thread % 8 + 8) + "\n");
        }
    }

    private List<Integer> chosen(boolean countHyperthreads, int count, Integer... busy) {
        return Cores.detect(allowed, sysfs, countHyperthreads, 0).choose(count, Set.of(busy)).stream()
                .flatMap(cpu -> cpu.processors().stream())
                .toList();
    }

    @Test
    void siblingsStayTogetherAndAnOddThreadFillsAHalfUsedCore() {
        assertThat(chosen(true, 4)).containsExactly(0, 8, 1, 9);
        assertThat(chosen(true, 2, 0)).containsExactly(1, 9);
        assertThat(chosen(true, 1, 2)).containsExactly(10);
        assertThat(chosen(true, 3, 2)).containsExactly(0, 8, 10);
    }

    @Test
    void aJobTakesTheFullestNodeThatHoldsIt() {
        assertThat(chosen(true, 2, 4, 12)).containsExactly(5, 13);
        assertThat(chosen(true, 6, 0, 8, 1, 9)).containsExactly(4, 12, 5, 13, 6, 14);
    }

    @Test
    void oneThatFitsNoNodeTakesAllOfTheEmptiest() {
        assertThat(chosen(true, 10, 0, 8)).containsExactly(4, 12, 5, 13, 6, 14, 7, 15, 1, 9);
    }

    @Test
    void aCpuThatIsACoreHasAllItsThreadsAndIsBusyIfAnyIs() {
        assertThat(chosen(false, 2, 8)).containsExactly(1, 9, 2, 10);
    }

    @Test
    void withTooFewFreeItGetsNone() {
        assertThat(chosen(true, 16, 3)).isEmpty();
        allowed.clear(2, 16);
        assertThat(chosen(true, 2)).containsExactly(0, 1);
        assertThat(chosen(true, 3)).isEmpty();
    }
}
