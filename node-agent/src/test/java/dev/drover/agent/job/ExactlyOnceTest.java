package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.agent.host.Cgroups;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repeated and late orders, and the death of each process that a job depends on. */
class ExactlyOnceTest {
    private static final String COUNTED = "echo $DROVER_JOB_ID >> ran";

    @TempDir
    Path directory;

    @Test
    void aStartAfterTheEndOrAfterForgettingDoesNothing() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.next();
            Order start = rig.order(job, Rig.ME, "script", COUNTED);
            for (Order order : List.of(start, start, new Order.Forget(job), start)) {
                rig.runner.obey(order);
                rig.runner.obey(start);
                rig.end(job);
                rig.restart();
            }

            assertThat(rig.runner.reports()).isEmpty();
            assertThat(rig.work.resolve("ran")).hasContent("1");
        }
    }

    @Test
    void aStartAfterItsStopDoesNothing() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.next();
            rig.runner.obey(new Order.Stop(job, 10));
            JobEnd end = rig.end(job);
            rig.restart();
            rig.runner.obey(rig.order(job, Rig.ME, "script", COUNTED));
            rig.restart();

            assertThat(rig.end(job)).isEqualTo(end);
            assertThat(rig.work).isEmptyDirectory();
        }
    }

    @Test
    void restartsAmidLaunchesLoseAndRepeatNothing() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            List<Order.StartJob> orders = new ArrayList<>();
            for (int round = 0; round < 5; round++) {
                IntStream.range(0, 20)
                        .forEach(i -> orders.add(rig.order(rig.next(), Rig.ME, "script", COUNTED + "; exit 7")));
                orders.forEach(rig.runner::obey);
                rig.restart();
            }
            orders.forEach(rig.runner::obey);

            assertThat(orders)
                    .allMatch(order -> Objects.equals(rig.end(order.attempt()).exitCode(), 7));
            assertThat(Files.readAllLines(rig.work.resolve("ran"))).hasSize(100).doesNotHaveDuplicates();
        }
    }

    @Test
    void aPlanCutShortAnywhereRunsOnTheRepeatedStart() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            rig.runner.close();
            List<Attempt> jobs = Stream.generate(rig::next).limit(60).toList();
            for (Attempt job : jobs) {
                byte[] plan = JobRecord.of(job).add("owner", Rig.ME).bytes();
                Files.write(record(rig, job), Arrays.copyOf(plan, job.slot() - 1));
            }
            rig.open(rig.cgroups);
            assertThat(rig.runner.reports()).isEmpty();
            jobs.forEach(job -> rig.runner.obey(rig.order(job, Rig.ME, "command", List.of("true"))));

            assertThat(jobs).allMatch(job -> Objects.equals(rig.end(job).exitCode(), 0));
        }
    }

    @Test
    void anAgentStartedFromElsewhereAdoptsAndStopsAJob() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "trap 'exit 5' TERM; sleep 600 & echo ready; wait");
            rig.line(job);
            rig.runner.close();
            rig.open(Cgroups.NONE);
            rig.report(job, report -> report.startedAt() != null && report.end() == null);
            rig.runner.obey(new Order.Stop(job, 1));

            assertThat(rig.end(job).exitCode()).isEqualTo(5);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aJobWhoseSupervisorIsKilledIsLostAndLeavesNothing(boolean cgroups) throws Exception {
        try (Rig rig = new Rig(directory, cgroups)) {
            Attempt job = rig.start(
                    "script", "echo $PPID $$ $(setsid sleep 600 >/dev/null & echo $!); exec env -i sleep 600");
            List<ProcessHandle> processes = rig.processes(job);
            rig.report(job, report -> report.startedAt() != null);
            processes.get(0).destroyForcibly();

            assertThat(rig.end(job))
                    .extracting(JobEnd::exitCode, JobEnd::failure)
                    .containsExactly(null, "lost: its supervisor was killed");
            Rig.eventually(() -> processes.stream().allMatch(process -> Rig.dead(process.pid())));
            assertThat(rig.tmp).isEmptyDirectory();
        }
    }

    @Test
    void aKilledLauncherIsReplaced() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt job = rig.start("script", "echo $PPID; exec sleep 600");
            ProcessHandle launcher = rig.processes(job).get(0).parent().orElseThrow();
            launcher.destroyForcibly();
            launcher.onExit().get();
            rig.runner.obey(new Order.Stop(job, 600));
            Attempt next = rig.start("script", COUNTED);

            assertThat(rig.end(job).signal()).isEqualTo(15);
            assertThat(rig.end(next).exitCode()).isZero();
        }
    }

    @Test
    void aRebootLosesTheJobEvenWithATornRecord() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            rig.runner.close();
            Attempt job = rig.next();
            Files.write(
                    record(rig, job),
                    JobRecord.of(job)
                            .add("tmpDir", rig.tmp.resolve("gone"))
                            .add("launched", "another boot")
                            .bytes());
            Files.writeString(record(rig, job), "exit=1", StandardOpenOption.APPEND);
            rig.open(rig.cgroups);

            assertThat(rig.end(job))
                    .extracting(JobEnd::exitCode, JobEnd::failure, JobEnd::usage)
                    .containsExactly(null, "lost: the host rebooted while it ran", null);
        }
    }

    @Test
    void aNewerRecordIsRefusedUntouched() throws Exception {
        try (Rig rig = new Rig(directory, false)) {
            Path record = Files.writeString(record(rig, rig.next()), "drover-job=2\0");

            assertThatThrownBy(() -> new JobStore(rig.state).load(found -> {})).hasMessageContaining("newer Drover");
            assertThat(record).exists();
        }
    }

    @Test
    void onlyTheLogsOfForgottenJobsExpire() throws Exception {
        try (Rig rig = new Rig(directory, true)) {
            Attempt forgotten = rig.start("script", "echo old");
            Attempt running = rig.start("script", "echo quiet; exec sleep 600");
            rig.end(forgotten);
            rig.line(running);
            rig.runner.obey(new Order.Forget(forgotten));
            rig.restart();
            assertThat(rig.log(forgotten)).isEqualTo("old\n");

            for (Attempt job : List.of(forgotten, running)) {
                Files.setLastModifiedTime(
                        rig.state.resolve(JobStore.log(JobStore.name(job))),
                        FileTime.from(Instant.now().minus(Duration.ofDays(8))));
            }
            rig.keepLogs = Duration.ofDays(7);
            rig.restart();
            Rig.eventually(() -> !Files.exists(rig.state.resolve(JobStore.log(JobStore.name(forgotten)))));

            assertThatThrownBy(() -> rig.log(forgotten)).hasMessageContaining("no longer keeps");
            assertThat(rig.log(running)).isEqualTo("quiet\n");
        }
    }

    private static Path record(Rig rig, Attempt job) {
        return rig.state.resolve("records").resolve(JobStore.name(job));
    }
}
