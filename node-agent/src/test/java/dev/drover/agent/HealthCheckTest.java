package dev.drover.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.drover.agent.host.KernelFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HealthCheckTest {
    @TempDir
    Path directory;

    private static HealthCheck started(String command, Duration timeout) throws InterruptedException {
        HealthCheck check = new HealthCheck(new HealthCheck.Settings(command, Duration.ofMillis(20), timeout));
        check.start();
        return check;
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "echo fine;",
                "exit 3; the health check exited with 3",
                "seq 1000000 && printf 'no\\tdisk\\n\\n' >&2 && false; no disk",
                "echo ERROR no GPU && echo done && false; ERROR no GPU"
            })
    void aFailureIsOneLine(String command, String fault) throws InterruptedException {
        try (HealthCheck check = started(command, Duration.ofSeconds(30))) {
            await().untilAsserted(() -> assertThat(check.fault()).isEqualTo(fault));
        }
    }

    @Test
    void newNumbersAreNoNewsAndAPassClearsIt() throws Exception {
        Path runs = Files.createFile(directory.resolve("runs"));
        String command = "cd '" + directory + "'; echo >>runs; echo run $(wc -l <runs) failed; test -e well";
        try (HealthCheck check = started(command, Duration.ofSeconds(30))) {
            await().until(() -> Files.size(runs) > 3);
            assertThat(check.fault()).isEqualTo("run 1 failed");

            Files.createFile(directory.resolve("well"));
            await().until(() -> check.fault() == null);
        }
    }

    @Test
    void oneThatHangsFailsAndIsKilled() throws Exception {
        Path pids = directory.resolve("pids");
        try (HealthCheck check = started("echo $$ >>'" + pids + "'; exec sleep 600", Duration.ofSeconds(1))) {
            await().until(() -> "the health check did not finish in 1 s".equals(check.fault()));
            Path first = Path.of("/proc", Files.readAllLines(pids).get(0), "cmdline");
            await().until(() -> KernelFiles.read(first).orElse("").isEmpty());
        }
    }
}
