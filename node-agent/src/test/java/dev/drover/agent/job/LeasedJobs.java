package dev.drover.agent.job;

import static dev.drover.agent.lease.LeaseHost.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.lease.LeaseHost;
import dev.drover.agent.lease.Space;
import dev.drover.agent.sanlock.Sanlock;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import dev.drover.protocol.api.lockspace.MembershipState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs with real leases, a real supervisor and a real fence. LeasesTest runs these. */
public abstract class LeasedJobs {
    /** Leaves a child in another session, with no trace of the job in its environment, and neither ends on TERM. */
    private static final String STUBBORN = "trap '' TERM; setsid env -i sleep 100 & echo $$ $!; wait";

    @TempDir
    Path dir;

    private Space space;
    private Rig rig;

    private void open(Rig.Tracking tracking) throws Exception {
        space = Space.format(dir, "ls");
        rig = new Rig(dir, tracking);
        rig.host.join(space, 1);
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    private Attempt start(String script) {
        return rig.start("script", script, "leases", List.of(space.exclusive("a")));
    }

    private void stopAgent() {
        rig.runner.close();
        rig.host.leases.close();
    }

    private void startAgent() throws Exception {
        rig.host.open();
        rig.open(rig.cgroups);
    }

    @Test
    void jobsThatWantOneLeaseRunInTurnAndEndWithItFree() throws Exception {
        open(Rig.Tracking.BEST);
        List<Attempt> jobs = IntStream.range(0, 4)
                .mapToObj(i -> start("mkdir turn && sleep 0.2 && rmdir turn"))
                .toList();

        for (Attempt job : jobs) {
            assertThat(rig.end(job).exitCode()).isZero();
        }
        assertThat(space.onDisk("a"))
                .extracting(Sanlock.LeaseInfo::free, Sanlock.LeaseInfo::version)
                .containsExactly(true, 4L);
    }

    @Test
    void aJobWaitsForAnotherHostThroughARestartAndAStopEndsTheWait() throws Exception {
        open(Rig.Tracking.BEST);
        try (LeaseHost other = new LeaseHost(dir, "beta")) {
            HeldLeases theirs = other.join(space, 2).hold(space.exclusive("a"));
            Attempt patient = start("echo ran");
            Attempt stopped = start("touch ran");
            assertThat(rig.host.whyWaiting(patient)).contains("ls/a", "beta");

            rig.runner.obey(new Order.Stop(stopped, 10));
            assertThat(rig.end(stopped))
                    .extracting(JobEnd::stopped, JobEnd::exitCode)
                    .containsExactly(true, null);
            stopAgent();
            startAgent();
            rig.host.standing(space, MembershipState.JOINED);
            assertThat(rig.log(patient)).isEmpty();
            eventually(theirs::release);

            assertThat(rig.output(patient)).isEqualTo("ran\n");
            assertThat(rig.work.resolve("ran")).doesNotExist();
        }
    }

    @Test
    void aJobOutsideItsLockspaceIsGivenBack() throws Exception {
        space = Space.format(dir, "ls");
        rig = new Rig(dir, Rig.Tracking.BEST);

        JobEnd end = rig.end(start("touch ran"));

        assertThat(end.failure()).isEqualTo("cannot start: its host is not in lockspace ls");
        assertThat(end.hostFault()).isNotNull();
        assertThat(rig.work.resolve("ran")).doesNotExist();
    }

    @Test
    void aJobThatEndsWhileTheAgentIsAwayKeepsItsResultAndIsReleased() throws Exception {
        open(Rig.Tracking.BEST);
        Attempt job = start("echo $$; until [ -e go ]; do sleep 0.05; done; exit 3");
        long pid = Long.parseLong(rig.line(job));
        stopAgent();
        Files.createFile(rig.work.resolve("go"));
        eventually(() -> Rig.dead(pid));

        startAgent();

        assertThat(rig.end(job)).extracting(JobEnd::exitCode, JobEnd::failure).containsExactly(3, null);
        assertThat(space.onDisk("a").free()).isTrue();
        assertThat(rig.host.standing(space, MembershipState.JOINED).generation())
                .isEqualTo(1);
    }

    @Test
    void aJobThatExitsCleanlyOnTheFencesTermIsStillLost() throws Exception {
        open(Rig.Tracking.BEST);
        Attempt job = start("trap 'echo termed; exit 0' TERM; echo up; sleep 100 & wait");
        rig.line(job);

        rig.host.breakStorage();

        JobEnd end = rig.end(job);
        assertThat(end.isLost()).isTrue();
        assertThat(end.failure()).isEqualTo("lost: fenced: lockspace ls was not renewed for 8 s: The cable is out.");
        assertThat(rig.log(job)).contains("termed");
    }

    @Test
    void withNoAgentAllOfASuspendedJobInCgroupsIsFenced() throws Exception {
        assertFencedWithNoAgent(Rig.Tracking.BEST, false);
    }

    @Test
    void withNoAgentAllOfASuspendedJobInOldCgroupsIsFenced() throws Exception {
        assertFencedWithNoAgent(Rig.Tracking.V1, false);
    }

    @Test
    void withNoAgentAllOfASuspendedJobWithNoCgroupIsFenced() throws Exception {
        assertFencedWithNoAgent(Rig.Tracking.PROC, false);
    }

    @Test
    void withNoAgentAndNoSupervisorAllOfAJobIsFenced() throws Exception {
        assertFencedWithNoAgent(Rig.Tracking.PROC, true);
    }

    private void assertFencedWithNoAgent(Rig.Tracking tracking, boolean killSupervisor) throws Exception {
        open(tracking);
        Attempt job = start(STUBBORN);
        List<ProcessHandle> processes = rig.processes(job);
        if (!killSupervisor) {
            rig.runner.obey(new Order.Suspend(job, 1, true));
        }
        Thread.sleep(500);
        stopAgent();
        if (killSupervisor) {
            processes.get(0).parent().orElseThrow().destroyForcibly();
        }

        eventually(() -> processes.stream().allMatch(process -> Rig.dead(process.pid())));

        startAgent();
        assertThat(rig.end(job).isLost()).isTrue();
        assertThat(rig.end(job).failure()).startsWith(killSupervisor ? "lost: " : "lost: fenced");
    }

    @Test
    void aForcedLeaveKillsTheJobAndSparesItsEpilogue() throws Exception {
        open(Rig.Tracking.BEST);
        Path epilogue = Files.writeString(
                dir.resolve("epilogue"),
                "#!/bin/sh\nsleep 1.5; echo $DROVER_JOB_END > '" + dir.resolve("tidied") + "'\n");
        assertThat(epilogue.toFile().setExecutable(true)).isTrue();
        rig.hooks = new Hooks(null, epilogue, Duration.ofSeconds(30));
        rig.restart();
        Attempt job = start(STUBBORN);
        rig.line(job);

        rig.host.leases.obey(new LockspaceOrder.Leave("ls", 2, true));

        assertThat(rig.end(job).failure()).isEqualTo("lost: fenced: its host was made to leave lockspace ls");
        assertThat(dir.resolve("tidied")).hasContent("lost");
    }
}
