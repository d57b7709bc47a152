package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.drover.agent.job.state.JobStore;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeptLogsTest {
    @TempDir
    Path directory;

    private JobStore store;

    @BeforeEach
    void open() throws IOException {
        store = new JobStore(directory.resolve("jobs"));
    }

    private Path log(String name, int kib, int daysOld) throws IOException {
        Path file = Files.write(store.directory().resolve(JobStore.log(name)), new byte[kib << 10]);
        return Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(daysOld))));
    }

    private String[] kept() {
        return store.directory().resolve("logs").toFile().list();
    }

    @Test
    void thoseWhoKeepLittleKeepAllOfIt() {
        assertThat(KeptLogs.share(List.of(900L, 10L, 500L), 100)).isEqualTo(45);
        assertThat(KeptLogs.share(List.of(60L, 40L), 100)).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void theOldestGoFirstButForOneThatCouldNeverFit() throws IOException {
        log("1-1", 100, 3);
        log("2-1", 100, 2);
        log("3-1", 100, 1);
        log("4-1", 400, 0);
        log("5-1", 400, 9);
        Files.createFile(store.directory().resolve("records/5-1"));

        new KeptLogs(store, 250L << 10).prune(Instant.MIN);

        assertThat(kept()).containsExactlyInAnyOrder("2-1.log", "3-1.log", "5-1.log");
    }

    @Test
    void anAgeAppliesWithinTheBudget() throws IOException {
        log("1-1", 1, 8);
        log("2-1", 1, 6);

        new KeptLogs(store, null).prune(Instant.now().minus(Duration.ofDays(7)));

        assertThat(kept()).containsExactly("2-1.log");
    }

    @Test
    void aLogThatPassesTheBudgetIsSaidToBeDropped() throws Exception {
        try (Rig rig = new Rig(directory, false)) {
            rig.logSpaceBytes = 100L << 10;
            rig.restart();
            Attempt small = rig.start("script", "echo hay");
            Attempt large = rig.start("script", "head -c 200000 /dev/zero", "stderr", "errors");
            for (Attempt job : List.of(small, large)) {
                rig.end(job);
                rig.runner.obey(new Order.Forget(job));
            }

            await().untilAsserted(() ->
                    assertThatThrownBy(() -> rig.log(large)).hasMessageContainingAll("no longer keeps", "--log-space"));
            assertThat(rig.log(small)).isEqualTo("hay\n");
        }
    }
}
