package dev.drover.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import java.io.OutputStream;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DemoTest {
    @ParameterizedTest
    @ValueSource(longs = {18, 500, 2000, 64_000})
    void allTheVmsAndEightJobsFitSideBySide(long millis) {
        Plan plan = Plan.within(new Resources(new Cpus(millis), 160 << 20, 0), true);

        assertThat(plan.vms()).isEqualTo(10);
        assertThat(plan.jobCpus().millis()).isPositive();
        assertThat(10 * plan.vmCpus().millis() + 8 * plan.jobCpus().millis()).isLessThanOrEqualTo(millis);
    }

    @Test
    void vmsAreLeftOutWhereTheyCannotRun() {
        assertThat(Plan.within(new Resources(Cpus.ONE, 64 << 20, 0), true).vms())
                .isEqualTo(4);
        assertThat(Plan.within(new Resources(Cpus.ONE, 1 << 30, 0), false).vms())
                .isZero();
    }

    @Test
    void theTimelineShowsEveryPhaseHoweverShort() {
        Timeline timeline = new Timeline(Instant.EPOCH);
        timeline.addVm(
                "vm",
                List.of(
                        event("created", -500),
                        event("cloneStarted", 200),
                        event("cloneFinished", 201),
                        event("started", 6000)));
        timeline.addJob("local/2", List.of(event("placed", 100), event("started", 300), event("ended", 500)));

        String drawn = timeline.draw(
                new Terminal(OutputStream.nullOutputStream(), OutputStream.nullOutputStream(), false, false));

        assertThat(drawn.lines()).startsWith("vm          ··▒" + "░".repeat(57) + "█", "local/2      ░░▆▆");
        assertThat(drawn).contains("1.5s", "6s");
    }

    private static Document event(String type, long millis) {
        return Document.empty()
                .with("type", type)
                .with("at", Instant.ofEpochMilli(millis).toString());
    }
}
