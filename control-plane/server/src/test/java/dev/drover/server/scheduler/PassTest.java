package dev.drover.server.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.request.MergePatch;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.scheduler.SettingsSpec;
import dev.drover.server.Given;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PassTest {
    private static String job(int cpus, Integer walltime) {
        return ",\"cpus\":" + cpus + (walltime == null ? "" : ",\"walltimeSeconds\":" + walltime);
    }

    @Test
    void onlyWhatCannotDelayTheFirstInLinePassesIt() {
        Floor floor = new Floor(1, 8);
        floor.job("ann", job(4, 1000), 900);
        Workload big = floor.job("ann", job(7, 100), 100);
        Workload beside = floor.job("ann", job(1, null), 5000);
        Workload endless = floor.job("ann", job(1, null), 10);
        Workload tooLong = floor.job("ann", job(1, 1001), 10);
        Workload brief = floor.job("ann", job(2, 1000), 800);
        assertThat(floor.why(big)).isEqualTo("it is first in line, and has a planned start on h1");
        assertThat(floor.why(tooLong)).isEqualTo("the room that is free is reserved for job/2, which it might delay");
        assertThat(floor.planner.forecast(big, 0)).isEqualTo(new Forecast(1, Instant.ofEpochSecond(1030)));
        assertThat(floor.planner.forecast(tooLong, 0)).isEqualTo(new Forecast(3, Instant.ofEpochSecond(1160)));
        floor.pass(2000);
        assertThat(Stream.of(beside, brief, big, endless, tooLong).map(floor::startOf))
                .containsExactly(0L, 0L, 900L, 1000L, 1000L);
    }

    @Test
    void aStreamOfSmallJobsWithNoWalltimeStarvesNeitherABigJobNorAVm() {
        for (boolean vm : new boolean[] {false, true}) {
            Floor floor = new Floor(2, 4);
            IntStream.range(0, 8).forEach(i -> floor.job("bob", "", 100 + 7 * i));
            Workload big = vm ? floor.vm(4) : floor.job("ann", job(4, null) + ",\"nodes\":2", 50);
            floor.pass(1000, () -> floor.job("bob", "", 100));
            assertThat(floor.startOf(big)).isLessThan(150);
        }
    }

    @Test
    void aReservationBehindAJobThatNeverEndsMovesOn() {
        Floor floor = new Floor(2, 2);
        floor.job("ann", ",\"requirements\":\"number == 1\"", 1_000_000);
        IntStream.range(0, 2).forEach(i -> floor.job("ann", ",\"requirements\":\"number == 2\"", 100 + 50 * i));
        Workload big = floor.job("bob", job(2, null), 10);
        for (int minute = 0; minute < 20; minute++) {
            floor.pass(60, () -> floor.job("ann", ",\"requirements\":\"number == 2\"", 100));
        }
        assertThat(floor.startOf(big)).isBetween(900L, 1200L);
    }

    @Test
    void vmsPreemptTheYoungestFillersAllAtOnceAndNoMoreThanTheyNeed() {
        Floor floor = new Floor(1, 6).queue("{\"name\":\"fill\",\"preemptible\":true}");
        floor.job("ann", "", 1000);
        List<Workload> fillers = new ArrayList<>();
        for (int i = 0; i < 9; i++) {
            fillers.add(floor.job("bob", ",\"queue\":\"fill\",\"rerunnable\":true", 1000));
            floor.pass(1);
        }
        List<Workload> vms = List.of(floor.vm(1), floor.vm(2));
        assertThat(floor.preempted).containsExactlyInAnyOrderElementsOf(fillers.subList(2, 5));
        assertThat(floor.why(vms.get(0))).isEqualTo("jobs are being preempted for it on h1");
        Workload huge = floor.vm(3);
        floor.pass(20);
        assertThat(vms).extracting(floor::startOf).containsOnly(19L);
        assertThat(floor.preempted).as("none for a VM that it would not let in").hasSize(3);
        assertThat(floor.startOf(huge)).isNull();
    }

    @Test
    void aHigherQueueGoesFirstThenTheUserWhoHasHadLessThenTheUsersOwnPriority() {
        Floor floor = new Floor(1, 1).queue("{\"name\":\"urgent\",\"priority\":5}");
        floor.job("ann", "", 1000);
        List<Workload> jobs = List.of(
                floor.job("ann", "", 10),
                floor.job("ann", ",\"priority\":9", 10),
                floor.job("bob", ",\"priority\":-9", 10),
                floor.job("ann", ",\"queue\":\"urgent\"", 10));
        assertThat(jobs)
                .extracting(job -> floor.planner.forecast(job, 0).placeInLine())
                .containsExactly(4, 3, 2, 1);
        floor.pass(2000);
        assertThat(jobs).extracting(floor::startOf).containsExactly(1030L, 1020L, 1010L, 1000L);
    }

    @Test
    void aUsersVmsCountTowardTheirShareAndTheirQuota() {
        Floor floor =
                new Floor(1, 3).rule(new SchedulingSettings.PutQuota("default", new QuotaSpec(null, null, 1, null)));
        floor.vm(2);
        Workload second = floor.vm(1);
        assertThat(floor.why(second)).isEqualTo("ann may have at most 1 VMs running");
        floor.job("bob", "", 100);
        List<Workload> jobs = List.of(floor.job("ann", "", 10), floor.job("bob", "", 10));
        floor.pass(200);
        assertThat(jobs).extracting(floor::startOf).containsExactly(110L, 100L);
    }

    @Test
    void workOverItsOwnersQuotaKeepsNobodyElseWaiting() {
        Floor floor = new Floor(1, 8)
                .rule(new SchedulingSettings.PutQuota("ann", new QuotaSpec(new Cpus(4000), null, null, null)));
        floor.job("bob", job(8, null), 10);
        IntStream.range(0, 300).forEach(i -> floor.job("ann", job(8, 100 + i), 10));
        Workload small = floor.job("bob", "", 10);
        floor.pass(20);
        assertThat(floor.startOf(small)).isEqualTo(10);
    }

    @Test
    void aUsersSmallJobsDoNotStarveTheirBigOneOfTheirQuota() {
        Floor floor = new Floor(1, 8)
                .rule(new SchedulingSettings.PutQuota("ann", new QuotaSpec(new Cpus(4000), null, null, null)));
        IntStream.range(0, 4).forEach(i -> floor.job("ann", "", 100 + 7 * i));
        Workload big = floor.job("ann", job(4, null), 10);
        floor.pass(1000, () -> floor.job("ann", "", 100));
        assertThat(floor.startOf(big)).isEqualTo(121);
    }

    @Test
    void noFillerIsPreemptedForWorkThatItsQuotaWillNotLetStart() {
        Floor floor = new Floor(1, 4)
                .queue("{\"name\":\"fill\",\"preemptible\":true}")
                .rule(new SchedulingSettings.PutQuota("ann", new QuotaSpec(null, null, 1, null)));
        IntStream.range(0, 4).forEach(i -> floor.job("bob", ",\"queue\":\"fill\",\"rerunnable\":true", 1000));
        IntStream.range(0, 4).forEach(i -> floor.vm(1));
        floor.pass(20);
        assertThat(floor.preempted).hasSize(1);
    }

    @Test
    void whatPreemptsOnOneHostLeavesTheReservationOnAnotherAlone() {
        Floor floor = new Floor(2, 2).queue("{\"name\":\"fill\",\"preemptible\":true}");
        floor.job("ann", job(1, 100) + ",\"requirements\":\"number == 1\"", 100);
        floor.job("ann", ",\"requirements\":\"number == 2\"", 5000);
        floor.job("bob", ",\"queue\":\"fill\",\"rerunnable\":true,\"requirements\":\"number == 2\"", 5000);
        Workload big = floor.job("ann", job(2, 10), 10);
        Workload endless = floor.job("ann", "", 5000);
        floor.pass(200);
        assertThat(Stream.of(endless, big).map(floor::startOf)).containsExactly(10L, 100L);
    }

    @Test
    void aReservationThatIsStuckLetsTheNextInLineHaveOneElsewhere() {
        Floor floor = new Floor(2, 2);
        floor.job("ann", ",\"requirements\":\"number == 1\"", 1_000_000);
        IntStream.range(0, 2).forEach(i -> floor.job("ann", ",\"requirements\":\"number == 2\"", 100 + 50 * i));
        floor.job("bob", job(2, null) + ",\"requirements\":\"number == 1\"", 10);
        Workload big = floor.job("bob", job(2, null), 10);
        for (int minute = 0; minute < 20; minute++) {
            floor.pass(60, () -> floor.job("ann", ",\"requirements\":\"number == 2\"", 100));
        }
        assertThat(floor.startOf(big)).isBetween(900L, 1200L);
    }

    @Test
    void aQueuesHostsAndCapsAreChangedWhileWorkWaits() {
        Floor floor = new Floor(2, 4).queue("{\"name\":\"q\",\"requirements\":\"number > 2\",\"maxRunningPerUser\":1}");
        List<Workload> jobs =
                List.of(floor.job("ann", ",\"queue\":\"q\"", 100), floor.job("ann", ",\"queue\":\"q\"", 100));
        assertThat(floor.why(jobs.get(0))).isEqualTo("no host serves the queue q");
        floor.queue("{\"name\":\"q\",\"requirements\":\"number == 2\",\"maxRunningPerUser\":1}");
        assertThat(floor.why(jobs.get(1))).isEqualTo("ann may have at most 1 jobs running in the queue q");
        floor.pass(300);
        assertThat(floor.runs)
                .extracting(run -> run.host() + "@" + run.start() / 1000)
                .containsExactly("h2@0", "h2@100");
    }

    @Test
    void aHundredThousandShapesThatFitNowhereAreInNobodysWay() {
        Floor floor = new Floor(2, 1);
        JobSpec spec = Given.jobSpec("");
        for (int i = 0; i < 100_000; i++) {
            PlacementRequest huge = new PlacementRequest(
                    Workload.Kind.JOB,
                    new Resources(Cpus.ONE, (2L << 40) + i, 0),
                    new Payer("ann"),
                    false,
                    null,
                    null,
                    PlacementRequest.ofJob(spec, new Payer("ann")).batch());
            Planning.hear(
                    floor.planner,
                    new SchedulerCommand.Demand(
                            new Ticket(Workload.job(Integer.toString(1000 + i)), 1), huge, Instant.EPOCH, 1),
                    0);
        }
        List<Workload> jobs =
                Stream.generate(() -> floor.job("ann", "", 10)).limit(3).toList();
        floor.pass(20);
        assertThat(jobs).extracting(floor::startOf).containsExactly(0L, 0L, 10L);
    }

    @Test
    void theRulebookAnswersEveryCommandAndAdmitsByItsLimits() {
        Command add = new SchedulingSettings.PutQueue(
                new QueueSpec(
                        "q",
                        null,
                        false,
                        new QueueSpec.Size(new Cpus(2000), null, null, null, null),
                        new QueueSpec.Size(new Cpus(4000), null, null, null, 60L),
                        null,
                        null,
                        null,
                        List.of("ann"),
                        null,
                        null),
                true);
        SchedulingSettings settings = (SchedulingSettings) Given.after(SchedulingSettings.UNTOUCHED, add);
        Map<String, Command> commands = Map.of(
                "add",
                add,
                "alter",
                new SchedulingSettings.AlterQueue("q", new MergePatch("{\"priority\":3}")),
                "alterQuota",
                new SchedulingSettings.AlterQuota("ann", new MergePatch("{\"vms\":3}")),
                "namesake",
                new SchedulingSettings.PutQueue(
                        new QueueSpec("q", 1, false, null, null, null, null, null, null, null, null), true),
                "remove",
                new SchedulingSettings.RemoveQueue("q"),
                "removeDefault",
                new SchedulingSettings.RemoveQueue("default"),
                "quota",
                new SchedulingSettings.PutQuota("ann", new QuotaSpec(null, null, 1, null)),
                "configure",
                new SchedulingSettings.Configure(new SettingsSpec(false, null, null, null, null)));
        Given.covers(commands, Set.of(), SchedulingSettings.Request.class);
        Given.table(Map.of("new", SchedulingSettings.UNTOUCHED, "used", settings), commands, """
                -             new used
                add           =   .
                namesake      =   no
                remove        .   =
                alter         no  =
                alterQuota    =   =
                removeDefault no  no
                quota         =   =
                configure     =   =
                """);
        JobSpec bare = RequestReader.read("{\"command\":[\"x\"],\"queue\":\"q\"}".getBytes(UTF_8), JobSpec.class);
        assertThat(Given.admission(settings.rules(), "ann").of(bare, null))
                .extracting(JobSpec::cpus, JobSpec::walltimeSeconds)
                .containsExactly(new Cpus(2000), 60L);
        assertThatThrownBy(() -> Given.admission(settings.rules(), "bob").of(bare, null))
                .hasMessageContaining("not open to bob");
        assertThatThrownBy(() -> Given.admission(settings.rules(), "ann")
                        .of(Given.jobSpec(",\"queue\":\"q\",\"walltimeSeconds\":61"), null))
                .hasMessageContaining("at most a walltime of 1m");
    }

    @Test
    void oneUsersBlockedShapesHideNobodyElses() {
        Floor floor = new Floor(1, 8)
                .rule(new SchedulingSettings.PutQuota("bob", new QuotaSpec(null, null, null, 1_000_000)));
        floor.job("ann", job(4, 7200), 7000);
        floor.job("ann", job(4, 100), 100);
        IntStream.range(0, 210).forEach(i -> floor.job("bob", job(5, 7200 + i), 10));
        Workload small = floor.job("ann", job(1, 60), 10);
        floor.pass(200);
        assertThat(floor.startOf(small)).isEqualTo(100);
    }

    @Test
    void aJobThatNamesNoMemoryWaitsUnderAQuotaThatCameLater() {
        Floor floor =
                new Floor(1, 8).rule(new SchedulingSettings.PutQuota("bob", new QuotaSpec(null, 1L << 20, null, null)));
        assertThat(floor.why(floor.job("bob", "", 10))).contains("names none", "job alter --memory");
    }
}
