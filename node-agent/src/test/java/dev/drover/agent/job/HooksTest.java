package dev.drover.agent.job;

import static dev.drover.agent.job.HostFaultTest.assertNeverRan;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.job.Rig.Tracking;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The site's prologue and epilogue. Each leaves a line in the file "steps" as it begins. */
class HooksTest {
    private static final Duration AMPLE = Duration.ofMinutes(5);
    private static final String JOB = "touch ran; echo job >> steps";
    private static final String AWAIT_GO = "until [ -e go ]; do sleep 0.02; done";

    /** Names its supervisor, itself and a process that has left its session. */
    private static final String HANG =
            "echo $PPID $$ $(setsid sleep 600 >/dev/null & echo $!) > new; mv new pids; exec env -i sleep 600";

    @TempDir
    Path directory;

    @Test
    void theyRunAroundTheJobAndAreToldOfItButNotItsVariables() throws Exception {
        String show =
                "test -d $DROVER_JOB_TMPDIR && tr '\\0' '\\n' < /proc/$$/environ > $DROVER_HOOK.env; echo private";
        try (Rig rig = rig(Tracking.BEST, show, show, AMPLE)) {
            Attempt job = new Attempt(Workload.job("41.3"), 2, 1, 1);
            rig.runner.obey(rig.order(
                    job,
                    Rig.ME,
                    "script",
                    JOB + "; echo $TMPDIR; exit 3",
                    "cpus",
                    1.5,
                    "memoryBytes",
                    1 << 26,
                    "gpus",
                    2,
                    "env",
                    Map.of("LD_PRELOAD", "", "PATH", "/bin:/usr/bin:/mine")));

            assertThat(rig.end(job))
                    .extracting(JobEnd::exitCode, JobEnd::failure, JobEnd::hostFault)
                    .containsExactly(3, null, null);
            assertThat(steps(rig)).containsExactly("prologue", "job", "epilogue exited 3");
            assertThat(Files.readAllLines(rig.work.resolve("prologue.env")))
                    .containsExactlyInAnyOrder(
                            "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                            "DROVER_HOOK=prologue",
                            "DROVER_JOB_ID=41.3",
                            "DROVER_ARRAY_INDEX=3",
                            "DROVER_JOB_ATTEMPT=2",
                            "DROVER_JOB_OWNER=" + Rig.ME,
                            "DROVER_JOB_CPUS=1.5",
                            "DROVER_JOB_MEMORY_BYTES=67108864",
                            "DROVER_JOB_GPUS=0,1",
                            "DROVER_JOB_TMPDIR=" + rig.log(job).strip());
            assertThat(rig.work.resolve("epilogue.env"))
                    .content()
                    .contains("DROVER_JOB_ID=41.3")
                    .doesNotContain("LD_PRELOAD");
            assertThat(rig.tmp).isEmptyDirectory();
        }
    }

    @Test
    void aFailedPrologueStartsNoJobAndOnlyTheEndOfItsOutputIsKept() throws Exception {
        try (Rig rig =
                rig(Tracking.BEST, "head -c 1000000 /dev/zero; printf '\\0exit=0\\0why' >&2; exit 4", "", AMPLE)) {
            Attempt job = rig.start("script", JOB);

            assertNeverRan(rig, job, "the prologue exited with 4");
            assertThat(steps(rig)).containsExactly("prologue", "epilogue not-started");
            assertThat(rig.log(job)).isEmpty();
            assertThat(new JobStore(rig.state).read(JobStore.name(job)).first("prologueOutput"))
                    .hasSize(4096)
                    .endsWith("why");
        }
    }

    @Test
    void atTheDeadlineEachIsKilledWithAllThatItStarted() throws Exception {
        try (Rig rig = rig(Tracking.BEST, HANG, "exec yes", Duration.ofSeconds(2))) {
            Attempt job = rig.start("script", JOB);

            assertNeverRan(rig, job, "the prologue ran over its 2 s");
            assertThat(hanging(rig).subList(1, 3)).allMatch(Rig::dead);
            assertThat(steps(rig)).containsExactly("prologue", "epilogue not-started");
        }
    }

    @Test
    void aFailedEpilogueBlamesTheHostOnlyIfThatCannotRunTheJobAgain() throws Exception {
        try (Rig rig = rig(Tracking.BEST, "sleep 600 &", "kill -USR1 $$", AMPLE)) {
            assertThat(rig.end(rig.start("script", JOB)))
                    .extracting(JobEnd::exitCode, JobEnd::failure, JobEnd::hostFault)
                    .containsExactly(0, null, "the epilogue was killed by signal 10");
            assertThat(rig.end(rig.start("command", List.of("no-such-program"))))
                    .extracting(JobEnd::exitCode, JobEnd::hostFault)
                    .containsExactly(127, null);
        }
    }

    @Test
    void aCancelLetsThePrologueFinishAndStartsNoJob() throws Exception {
        try (Rig rig = rig(Tracking.BEST, AWAIT_GO + "; echo whole >> steps", "", AMPLE)) {
            Attempt job = rig.start("script", JOB);
            Rig.eventually(() -> steps(rig).contains("prologue"));
            deliver(rig, new Order.Stop(job, 0));
            go(rig);

            assertThat(rig.end(job))
                    .extracting(JobEnd::stopped, JobEnd::failure, JobEnd::hostFault)
                    .containsExactly(true, null, null);
            assertThat(steps(rig)).containsExactly("prologue", "whole", "epilogue not-started");
        }
    }

    @Test
    void theJobIsNotOverUntilItsEpilogueIsAndACancelThenChangesNothing() throws Exception {
        try (Rig rig = rig(Tracking.BEST, "", AWAIT_GO, AMPLE)) {
            Attempt job = rig.start("script", JOB);
            Rig.eventually(() -> steps(rig).size() == 3);
            rig.restart();
            deliver(rig, new Order.Stop(job, 0));
            assertThat(rig.reported)
                    .filteredOn(report -> report.attempt().equals(job))
                    .allMatch(report -> report.end() == null);
            go(rig);

            assertThat(rig.end(job))
                    .extracting(JobEnd::exitCode, JobEnd::stopped, JobEnd::hostFault)
                    .containsExactly(0, false, null);
        }
    }

    @Test
    void walltimeCountsOnlyTheJob() throws Exception {
        try (Rig rig = rig(Tracking.BEST, "sleep 2.2", "sleep 2.2", AMPLE)) {
            Attempt quick = rig.start("script", "true", "walltimeSeconds", 2);
            Attempt slow = rig.start("script", "exec sleep 600", "walltimeSeconds", 1);

            assertThat(rig.end(quick).failure()).isNull();
            assertThat(rig.end(slow).failure()).isEqualTo("over walltime");
            assertThat(steps(rig)).contains("epilogue exited 0", "epilogue over-walltime 143");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"BEST", "PROC"})
    void aSupervisorKilledInThePrologueGivesTheJobBack(Tracking tracking) throws Exception {
        try (Rig rig = rig(tracking, HANG, "", AMPLE)) {
            Attempt job = rig.start("script", JOB);
            List<Long> pids = killSupervisor(rig);

            assertNeverRan(rig, job, "the prologue was cut short: its supervisor was killed");
            Rig.eventually(() -> pids.stream().allMatch(Rig::dead));
            assertThat(steps(rig)).containsExactly("prologue", "epilogue not-started");
        }
    }

    @Test
    void aSupervisorKilledInTheJobStillHasTheEpilogueRun() throws Exception {
        try (Rig rig = rig(Tracking.BEST, "", "", AMPLE)) {
            Attempt job = rig.start("script", HANG);
            killSupervisor(rig);

            assertThat(rig.end(job))
                    .extracting(JobEnd::isLost, JobEnd::hostFault)
                    .containsExactly(true, null);
            assertThat(steps(rig)).containsExactly("prologue", "epilogue lost");
        }
    }

    @Test
    void aSupervisorKilledInTheEpilogueDoesNotRepeatIt() throws Exception {
        try (Rig rig = rig(Tracking.BEST, "", HANG, AMPLE)) {
            Attempt job = rig.start("script", JOB);
            List<Long> pids = killSupervisor(rig);

            assertThat(rig.end(job))
                    .extracting(JobEnd::exitCode, JobEnd::failure, JobEnd::hostFault)
                    .containsExactly(0, null, "the epilogue was cut short: its supervisor was killed");
            Rig.eventually(() -> pids.stream().allMatch(Rig::dead));
            assertThat(steps(rig)).containsExactly("prologue", "job", "epilogue exited 0");
        }
    }

    @ParameterizedTest
    @CsvSource({", the prologue was cut short: the host rebooted, not-started", "yes, , lost"})
    void afterARebootAJobIsGivenBackOnlyIfItCannotHaveRun(String prologueEnded, String fault, String end)
            throws Exception {
        try (Rig rig = rig(Tracking.PROC, "", "exit 1", AMPLE)) {
            Attempt job = rig.next();
            new JobStore(rig.state)
                    .create(JobRecord.of(job)
                            .add("tmpDir", rig.tmp.resolve("gone"))
                            .add("prologue", rig.hooks.prologue())
                            .add("epilogue", rig.hooks.epilogue())
                            .add("hookMillis", AMPLE.toMillis())
                            .add("launched", "another boot")
                            .add("prologueEnded", prologueEnded));
            rig.restart();

            assertThat(rig.end(job))
                    .extracting(JobEnd::hostFault, JobEnd::isLost)
                    .containsExactly(fault, fault == null);
            assertThat(steps(rig)).containsExactly("epilogue " + end);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"BEST", "PROC"})
    void theirCpuTimeIsDroversOwnWhileTheyRunAndNeverTheJobs(Tracking tracking) throws Exception {
        String burn = MeteringTest.BURN + "; mkfifo $DROVER_HOOK; read go < $DROVER_HOOK";
        try (Rig rig = rig(tracking, burn, burn, AMPLE)) {
            Attempt job = rig.start("script", "mkfifo job; read go < job");
            Rig.eventually(() -> rig.reading().ownSeconds() > 0.15);
            assertThat(rig.reading().uses()).isEmpty();
            release(rig, "prologue");
            assertThat(rig.use(job, use -> true).cpuSeconds()).isLessThan(0.1);
            release(rig, "job");
            Rig.eventually(() -> steps(rig).size() == 2);
            Rig.eventually(() -> rig.reading().ownSeconds() > 0.35);
            release(rig, "epilogue");

            assertThat(rig.end(job).usage().cpuSeconds()).isLessThan(0.1);
            assertThat(rig.reading().slotSeconds()).isLessThan(0.1);
            assertThat(rig.reading().ownSeconds()).isBetween(0.4, 0.6);
        }
    }

    private Rig rig(Tracking tracking, String prologue, String epilogue, Duration timeout) throws Exception {
        Rig rig = new Rig(directory, tracking);
        rig.hooks = new Hooks(program(rig, "before", prologue), program(rig, "after", epilogue), timeout);
        rig.restart();
        return rig;
    }

    private Path program(Rig rig, String name, String body) throws IOException {
        String text = "#!/bin/sh\ncd '" + rig.work
                + "'\necho $DROVER_HOOK $DROVER_JOB_END $DROVER_JOB_EXIT_CODE >> steps\n" + body;
        return Files.setAttribute(Files.writeString(directory.resolve(name), text), "unix:mode", 0755);
    }

    private static List<String> steps(Rig rig) throws IOException {
        Path steps = rig.work.resolve("steps");
        return Files.exists(steps) ? Files.readAllLines(steps) : List.of();
    }

    /** The launcher works in order, so it has passed this on once it has answered for a later job. */
    private static void deliver(Rig rig, Order order) {
        rig.runner.obey(order);
        Attempt later = rig.next();
        rig.runner.obey(rig.order(later, "no-such-account", "script", "true"));
        rig.end(later);
    }

    private static void go(Rig rig) throws IOException {
        Files.createFile(rig.work.resolve("go"));
    }

    private static void release(Rig rig, String fifo) throws IOException {
        Rig.eventually(() -> Files.exists(rig.work.resolve(fifo)));
        Files.writeString(rig.work.resolve(fifo), "\n");
    }

    private static List<Long> hanging(Rig rig) throws IOException {
        Rig.eventually(() -> Files.exists(rig.work.resolve("pids")));
        return KernelFiles.pids(rig.work.resolve("pids"));
    }

    private static List<Long> killSupervisor(Rig rig) throws IOException {
        List<Long> pids = hanging(rig);
        ProcessHandle.of(pids.get(0)).orElseThrow().destroyForcibly();
        return pids;
    }
}
