package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobReport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Changing the limit of a job that runs. */
class WalltimeTest {
    private static final String LISTENER =
            "trap 'echo warned' USR1; echo ready; while :; do sleep 0.05; done 2>/dev/null";

    @TempDir
    Path directory;

    private static void set(Rig rig, Attempt job, long serial, long seconds) {
        rig.runner.obey(new Order.SetWalltime(job, serial, seconds));
        rig.report(job, report -> Long.valueOf(serial).equals(report.walltimeSerial()));
    }

    @Test
    void aLongerLimitOutlivesTheAgentAndAnOvertakenOrderDoesNothing() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "echo ready; sleep 4", "walltimeSeconds", 3);
            rig.line(job);
            set(rig, job, 2, 600);
            rig.restart();
            rig.runner.obey(new Order.SetWalltime(job, 1, 1));

            JobReport last = rig.report(job, report -> report.end() != null);
            assertThat(last.end().failure()).isNull();
            assertThat(last.end().exitCode()).isZero();
            assertThat(last.walltimeSerial()).isEqualTo(2);
        }
    }

    @Test
    void theWarningMovesWithTheLimitAndAShorterLimitEndsTheJob() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start(
                    "script",
                    LISTENER,
                    "walltimeSeconds",
                    6000,
                    "signal",
                    Map.of("signal", "USR1", "beforeSeconds", 600));
            rig.line(job);
            set(rig, job, 1, 600);
            Rig.eventually(() -> rig.log(job).equals("ready\nwarned\n"));
            set(rig, job, 2, 6000);
            set(rig, job, 3, 500);
            Rig.eventually(() -> rig.log(job).equals("ready\nwarned\nwarned\n"));
            set(rig, job, 4, 1);

            assertThat(rig.end(job).failure()).isEqualTo("over walltime");
        }
    }

    @Test
    void aFirstLimitLeavesOutTheTimeSpentSuspended() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "echo ready; until [ -e go ]; do sleep 0.05; done");
            rig.line(job);
            rig.runner.obey(new Order.Suspend(job, 1, true));
            rig.report(job, report -> Boolean.TRUE.equals(report.suspended()));
            set(rig, job, 1, 3);
            Files.createFile(rig.work.resolve("go"));
            Thread.sleep(3200);
            rig.runner.obey(new Order.Suspend(job, 2, false));

            assertThat(rig.end(job).failure()).isNull();
        }
    }
}
