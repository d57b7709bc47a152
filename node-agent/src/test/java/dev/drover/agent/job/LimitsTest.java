package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tracking and limits, with whatever cgroups this account may make, and with none. */
class LimitsTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEscapeeIsChargedAndKilled(boolean cgroups) throws Exception {
        try (Rig rig = new Rig(directory, cgroups)) {
            Attempt job = rig.start("script", """
                    mkfifo done
                    cp /bin/sh 'a) (b'
                    (setsid './a) (b' -c '
                        i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done
                        read nanos rest < /proc/$$/schedstat; echo $$ $nanos > done; exec sleep 600' &)
                    read report < done; echo $report
                    """);

            String[] escapee = rig.output(job).strip().split(" ", -1);
            double burned = Long.parseLong(escapee[1]) / 1e9;
            assertThat(Rig.dead(Long.parseLong(escapee[0]))).isTrue();
            assertThat(rig.end(job).usage().cpuSeconds()).isBetween(burned, burned + 0.1);
            assertThat(rig.end(job).usage().maxMemoryBytes()).isPositive();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStopGivesEveryProcessItsGrace(boolean cgroups) throws Exception {
        try (Rig rig = new Rig(directory, cgroups)) {
            Attempt job = rig.start("script", """
                    setsid sh -c 'trap "sleep 0.2; echo saved; exit" TERM; sh -c "echo ready; exec sleep 600" & wait' &
                    wait
                    """);
            rig.line(job);
            rig.runner.obey(new Order.Stop(job, 600));

            assertThat(rig.output(job)).isEqualTo("ready\nsaved\n");
            assertThat(rig.end(job)).extracting(JobEnd::signal, JobEnd::failure).containsExactly(15, null);
        }
    }

    @Test
    void aRepeatedStopOnlyBringsTheKillForward() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "trap '' TERM; echo ready; sleep 600");
            rig.line(job);
            List.of(600, 1, 600).forEach(grace -> rig.runner.obey(new Order.Stop(job, grace)));

            assertThat(rig.end(job).signal()).isEqualTo(9);
        }
    }

    @Test
    void aJobStuckOpeningItsOutputBlocksNoOtherAndCanBeStopped() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            rig.end(rig.start("script", "mkfifo unread"));
            Attempt stuck = rig.start("script", "true", "stdout", "unread");
            assertThat(rig.end(rig.start("script", "true")).exitCode()).isZero();
            rig.runner.obey(new Order.Stop(stuck, 600));

            assertThat(rig.end(stuck).failure()).isNull();
        }
    }

    @Test
    void walltimeHoldsWithNoAgent() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "echo $$; exec sleep 600", "walltimeSeconds", 1);
            long pid = Long.parseLong(rig.line(job));
            rig.runner.close();
            Rig.eventually(() -> Rig.dead(pid));
            rig.open(rig.cgroups);

            assertThat(rig.end(job)).extracting(JobEnd::signal, JobEnd::failure).containsExactly(15, "over walltime");
        }
    }

    @Test
    void walltimeIsNamedEvenWhenAnotherStopCameFirst() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "trap '' TERM; echo deaf; sleep 4", "walltimeSeconds", 2);
            rig.line(job);
            rig.runner.obey(new Order.Stop(job, 600));

            assertThat(rig.end(job).failure()).isEqualTo("over walltime");
        }
    }

    @Test
    void memoryIsEnforcedOnAChildUnlessTheHostSaysThatItIsNot() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            JobEnd end = rig.end(rig.start(
                    "script", "dd if=/dev/zero of=/dev/null bs=100M count=1; exit 0", "memoryBytes", 64 << 20));

            assertThat(end.exitCode()).isZero();
            assertThat(end.failure()).isEqualTo(enforces(rig, "memory") ? "out of memory: limit 64 MiB" : null);
        }
    }

    @Test
    void theProcessCountIsEnforcedUnlessTheHostSaysThatItIsNot() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            JobEnd end = rig.end(rig.start("script", "for i in $(seq 100); do sleep 600 & done"));

            assertThat(end.failure()).isEqualTo(enforces(rig, "process count") ? "too many processes: limit 64" : null);
        }
    }

    @Test
    void gpusAreDistinctAcrossARestart() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Object[] spec = {"script", "echo $CUDA_VISIBLE_DEVICES; exec sleep 600", "gpus", 1};
            Attempt first = rig.start(spec);
            assertThat(rig.line(first)).isEqualTo("0");
            rig.restart();
            assertThat(rig.line(rig.start(spec))).isEqualTo("1");
            assertThat(rig.end(rig.start(spec)).failure()).contains("GPUs", "0 free");

            rig.runner.obey(new Order.Stop(first, 0));
            rig.end(first);
            assertThat(rig.line(rig.start(spec))).isEqualTo("0");
        }
    }

    @Test
    void stoppingAllGivesTheReasonAndLeavesNothing() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "echo ready; exec sleep 600");
            rig.line(job);
            rig.runner.stopAll("stopped by drover down", Duration.ofSeconds(5));
            rig.start("script", "true");
            rig.restart();

            assertThat(rig.runner.reports()).hasSize(1);
            assertThat(rig.end(job).failure()).isEqualTo("interrupted: stopped by drover down");
            assertThat(rig.cgroups.directories()).noneMatch(Files::exists);
            assertThat(rig.tmp).isEmptyDirectory();
        }
    }

    private static boolean enforces(Rig rig, String limit) {
        return rig.cgroups.notEnforced().stream().noneMatch(line -> line.startsWith(limit));
    }
}
