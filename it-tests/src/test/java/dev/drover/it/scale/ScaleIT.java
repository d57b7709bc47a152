package dev.drover.it.scale;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs every phase of the scale benchmark at a tiny size, and judges only what does not depend on speed. */
@Tag("full")
class ScaleIT {
    @Test
    void simulatedAgentsCarryWorkThroughEveryPhase() throws IOException {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        Scale.run(
                Plan.of(
                        System.getProperty("drover.distribution") + "/bin/drover",
                        "10",
                        "20",
                        "200",
                        "50",
                        "1",
                        "size,jobs,growth,sizing,overload,restart,accounts,mix,release,history",
                        "",
                        "1"),
                new Table(new PrintStream(printed, true, UTF_8)));

        assertThat(printed.toString(UTF_8))
                .contains(
                        "| Hosts up | 10 |",
                        "| VMs running | 20 |",
                        "| Jobs queued | 200 |",
                        "| Acknowledged jobs not found afterwards | 0 |",
                        "| VMs still running | 20 |",
                        "| Finished jobs added | 50 |")
                .doesNotContain("not in time");
    }

    @Test
    void andThroughSeveralServersOverTls() throws IOException {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        Scale.run(
                Plan.of(
                        System.getProperty("drover.distribution") + "/bin/drover",
                        "10",
                        "20",
                        "200",
                        "50",
                        "1",
                        "size",
                        "",
                        "2"),
                new Table(new PrintStream(printed, true, UTF_8)));
        assertThat(printed.toString(UTF_8))
                .contains(
                        "| Hosts up | 10 |",
                        "| VMs running | 20 |",
                        "| Jobs queued | 200 |",
                        "| Links lost so far | 0 |");
    }
}
