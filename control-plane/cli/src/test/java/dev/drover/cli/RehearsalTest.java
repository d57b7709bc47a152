package dev.drover.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RehearsalTest {
    /** Its commands submit and cancel jobs, and it runs at a user's first command, which may be in a job. */
    @Test
    void inAJobItNeverCallsTheJobsCluster(@TempDir Path dir) throws IOException {
        Path socket = dir.resolve("agent.sock");
        try (ServerSocketChannel agent = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            agent.bind(UnixDomainSocketAddress.of(socket)).configureBlocking(false);
            ProcessBuilder java = new ProcessBuilder(
                            "timeout",
                            "60",
                            System.getProperty("java.home") + "/bin/java",
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            System.getProperty("java.class.path"),
                            Rehearsal.class.getName())
                    .redirectErrorStream(true)
                    .redirectOutput(dir.resolve("said").toFile());
            java.environment()
                    .putAll(Map.of(
                            "DROVER_SOCKET",
                            socket.toString(),
                            "DROVER_JOB_ID",
                            "7",
                            "SLURM_JOB_ID",
                            "7",
                            "PBS_JOBID",
                            "7"));
            int status = java.start().onExit().join().exitValue();

            assertThat(agent.accept()).as("a call to the agent").isNull();
            assertThat(status).as(Files.readString(dir.resolve("said"))).isZero();
        }
    }
}
