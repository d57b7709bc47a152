package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobEnd;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Launches that fail through no fault of the job's. */
class HostFaultTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '"',
            value = {
                "tmp, cannot make a job's TMPDIR",
                "agent state/logs, cannot write to the agent's state directory",
                "agent state/records, cannot write to the agent's state directory",
                "agent state/control, cannot start a job's supervisor"
            })
    void aDirectoryThatCannotBeWrittenIsTheHostsFault(String lost, String fault) throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Files.delete(directory.resolve(lost));

            assertNeverRan(rig, rig.start("script", "touch ran"), fault);
        }
    }

    @Test
    void soAreGpusThatItLacks() throws Exception {
        try (Rig rig = new Rig(directory, false)) {
            assertNeverRan(
                    rig, rig.start("script", "touch ran", "gpus", 3), "has fewer GPUs free than the server counts");
        }
    }

    @Test
    void soIsALauncherThatCannotBeReplacedUntilItCan() throws Exception {
        try (Rig rig = new Rig(directory, false)) {
            rig.supervisor = Files.createSymbolicLink(directory.resolve("launcher"), Rig.SUPERVISOR);
            rig.restart();
            Attempt first = rig.start("script", "echo $PPID; exec sleep 600");
            ProcessHandle launcher = rig.processes(first).get(0).parent().orElseThrow();
            Files.delete(rig.supervisor);
            launcher.destroyForcibly();

            // A job that needs too many GPUs is answered at once, whether the launcher has been given up or not.
            Rig.eventually(() ->
                    rig.end(rig.start("script", "true", "gpus", 3)).hostFault().contains("launcher"));
            assertNeverRan(rig, rig.start("script", "touch ran"), "the agent's launcher cannot be started");

            Files.createSymbolicLink(rig.supervisor, Rig.SUPERVISOR);
            Rig.eventually(() -> rig.end(rig.start("script", "true")).hostFault() == null);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 4096, 65_536})
    void aMemoryLimitTooSmallToStartInIsNot(long bytes) throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            assertThat(rig.end(rig.start("script", "true", "memoryBytes", bytes))
                            .hostFault())
                    .isNull();
        }
    }

    @Test
    void aPathThatTheSiteProvidesMayBeMissingThroughTheHostsFault() throws Exception {
        try (Rig rig = new Rig(directory, false)) {
            Path mountPoint = Files.createDirectory(directory.resolve("projects"));
            for (String field : List.of("workDir", "stdin", "stdout")) {
                JobEnd end = rig.end(rig.start("script", "true", field, mountPoint + "/ann/x"));
                assertThat(end.missing())
                        .isEqualTo(new Report.Missing(
                                "it lacks a path that other hosts have, as when a mount is missing", false));
                assertThat(end.hostFault()).isNull();
            }
        }
    }

    @Test
    void oneThatItsOwnerCouldHaveMadeIsNot() throws Exception {
        try (Rig rig = new Rig(directory, false)) {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
            JobEnd end = rig.end(rig.start("script", "true", "stdout", directory + "/logs/out"));
            assertThat(end.failure()).startsWith("cannot write output to");
            assertThat(end.missing()).isNull();
        }
    }

    static void assertNeverRan(Rig rig, Attempt job, String fault) {
        JobEnd end = rig.end(job);
        assertThat(end.hostFault()).isEqualTo(fault);
        assertThat(end.exitCode()).isNull();
        assertThat(end.failure()).isNotBlank().doesNotContain("lost");
        assertThat(rig.report(job, report -> report.end() != null).startedAt()).isNull();
        assertThat(rig.work.resolve("ran")).doesNotExist();
    }
}
