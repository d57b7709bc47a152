package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.job.Rig.Tracking;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SuspensionTest {
    /** An escapee that keeps forking, and writes for as long as it runs. */
    private static final String TICKER = """
            trap 'echo saved >> saved; exit 0' TERM
            (setsid sh -c 'while :; do echo; sleep 0.005; done' &)
            sleep 600 & wait
            """;

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void aJobIsFrozenAndThawedManyTimesAndAcrossARestart(Tracking tracking) throws Exception {
        try (Rig rig = new Rig(directory, tracking)) {
            Attempt job = rig.start("script", TICKER);
            for (int serial = 0; serial < 6; serial += 2) {
                rig.runner.obey(new Order.Suspend(job, serial, false));
                awaitProgress(rig, job);
                rig.runner.obey(new Order.Suspend(job, serial + 1, true));
                awaitStandstill(rig, job);
            }
            String frozen = rig.log(job);
            rig.restart();
            rig.runner.obey(new Order.Suspend(job, 4, false));
            awaitStandstill(rig, job);
            assertThat(rig.log(job)).isEqualTo(frozen);

            rig.runner.obey(new Order.Stop(job, 600));
            rig.runner.obey(new Order.Suspend(job, 7, true));
            assertThat(rig.end(job))
                    .extracting(JobEnd::exitCode, JobEnd::stopped)
                    .containsExactly(0, true);
            assertThat(rig.work.resolve("saved")).hasContent("saved");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFrozenJobDiesWithItsSupervisor(Tracking tracking) throws Exception {
        try (Rig rig = new Rig(directory, tracking)) {
            Attempt job = rig.start("script", "echo $PPID $$ > pids\n" + TICKER);
            awaitProgress(rig, job);
            rig.runner.obey(new Order.Suspend(job, 1, true));
            awaitStandstill(rig, job);
            String[] pids = Files.readString(rig.work.resolve("pids")).strip().split(" ", 2);
            ProcessHandle.of(Long.parseLong(pids[0])).orElseThrow().destroyForcibly();

            assertThat(rig.end(job).failure()).startsWith("lost");
            assertThat(Rig.dead(Long.parseLong(pids[1]))).isTrue();
        }
    }

    @Test
    void walltimeStandsStillWhileItIsFrozen() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", TICKER, "walltimeSeconds", 2);
            awaitProgress(rig, job);
            rig.runner.obey(new Order.Suspend(job, 1, true));
            Thread.sleep(2200);
            assertThat(rig.work.resolve("saved")).doesNotExist();
            rig.runner.obey(new Order.Suspend(job, 2, false));
            awaitProgress(rig, job);

            assertThat(rig.end(job))
                    .extracting(JobEnd::failure, JobEnd::stopped)
                    .containsExactly("over walltime", false);
        }
    }

    @Test
    void onlyAJobThatAStopReachedInTimeIsCalledStopped() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt finished = rig.start("script", "true");
            rig.end(finished);
            Attempt unstarted = rig.next();
            Attempt unknown = rig.next();
            rig.runner.obey(new Order.Stop(finished, 0));
            rig.runner.obey(new Order.Stop(unstarted, 0));
            rig.runner.obey(new Order.Suspend(unknown, 1, true));
            assertThat(rig.end(unknown).failure()).startsWith("lost");
            rig.restart();

            assertThat(Stream.of(finished, unstarted, unknown)
                            .map(job -> rig.end(job).stopped()))
                    .containsExactly(false, true, false);
        }
    }

    private static void awaitProgress(Rig rig, Attempt job) throws IOException {
        rig.report(job, report -> report.startedAt() != null);
        int before = rig.log(job).length();
        Rig.eventually(() -> rig.log(job).length() > before + 2);
    }

    private static void awaitStandstill(Rig rig, Attempt job) {
        Rig.eventually(() -> {
            String before = rig.log(job);
            Thread.sleep(300);
            return rig.log(job).equals(before);
        });
    }
}
