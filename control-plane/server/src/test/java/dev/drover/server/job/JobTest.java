package dev.drover.server.job;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.persistence.catalog.Spent;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Usage;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.JobView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import dev.drover.server.journal.Days;
import dev.drover.server.journal.StoredForms;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JobTest {
    private static final Grant GRANT = Given.grant(Workload.job("1"), 1, 7);
    private static final Attempt ATTEMPT = new Placement(GRANT, 1).attempt();
    private static final Command SUBMIT = new JobCommand.Submit("1", Given.jobSpec(""), new Payer("ann"));
    private static final Command OFFER = Given.offer(GRANT);
    private static final Command CANCEL = new JobCommand.Cancel();
    private static final Command STARTED = report("h", ATTEMPT, null);
    private static final Command SUSPEND = Given.directive(GRANT, 1, Directive.Action.SUSPEND, 0);
    private static final Command VACATE = Given.directive(GRANT, 3, Directive.Action.EVICT, 600);
    private static final Command CUT_SHORT =
            report("h", ATTEMPT, new Report.JobEnd(NOON, 0, null, null, null, true, null));
    private static final Command INTERRUPTED = report(
            "h", ATTEMPT, new Report.JobEnd(NOON, 0, null, Report.JobEnd.interruption("shut down"), null, false, null));
    private static final State QUEUED = after(new Absent(), SUBMIT);
    private static final Directive EVICT = Directive.NONE.next(Directive.Action.EVICT, 600, "because");
    private static final String RERUNNABLE = ",\"rerunnable\":true";
    private static final State RUNNING = after(QUEUED, OFFER, STARTED);

    private static Command report(String host, Attempt attempt, Report.JobEnd end) {
        return new WorkloadCommand.Reported(host, new Report.JobReport(attempt, NOON, end));
    }

    /** A grant has the shape that it was made for. */
    private static Command offer(String fields, int ticket, Directive told) {
        return new WorkloadCommand.Offer(
                new Grant(
                        "h",
                        1,
                        6 + ticket,
                        new Ticket(Workload.job("1"), ticket),
                        PlacementRequest.ofJob(Given.jobSpec(fields), new Payer("ann"))),
                told);
    }

    private static State submitted(String fields) {
        return after(new Absent(), new JobCommand.Submit("1", Given.jobSpec(fields), new Payer("ann")));
    }

    private static Report.JobEnd exit(int code) {
        return new Report.JobEnd(NOON, code, null, null, null, false, null);
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, State> states = Map.of(
                "queued",
                QUEUED,
                "held",
                after(QUEUED, new JobCommand.Hold()),
                "starting",
                after(QUEUED, OFFER),
                "running",
                RUNNING,
                "suspended",
                after(RUNNING, SUSPEND, STARTED),
                "preempted",
                after(RUNNING, VACATE),
                "stopping",
                after(RUNNING, CANCEL),
                "succeeded",
                after(RUNNING, report("h", ATTEMPT, exit(0))),
                "failed",
                after(RUNNING, report("h", ATTEMPT, exit(1))),
                "cancelled",
                after(QUEUED, CANCEL));
        Map<String, Command> commands = Map.ofEntries(
                entry("submit", SUBMIT),
                entry("enrol", new MemberCommand.Enrol("1", Given.jobSpec(""), new Payer("ann"), NOON, 1, false, null)),
                entry(
                        "enrolCancelled",
                        new MemberCommand.Enrol("1", Given.jobSpec(""), new Payer("ann"), NOON, 1, true, null)),
                entry("hold", new JobCommand.Hold()),
                entry("release", new JobCommand.Release()),
                entry("cancel", CANCEL),
                entry("alter", Given.alter("{\"priority\":1}")),
                entry("requeue", new JobCommand.Requeue()),
                entry("freeze", new JobCommand.Suspend(true)),
                entry("thaw", new JobCommand.Suspend(false)),
                entry("rerun", new JobCommand.Rerun(List.of(), 0)),
                entry("offer", OFFER),
                entry("staleOffer", Given.offer(Given.grant(Workload.job("1"), 0, 3))),
                entry("suspend", SUSPEND),
                entry("continue", Given.directive(GRANT, 2, Directive.Action.RUN, 0)),
                entry("vacate", VACATE),
                entry("kill", Given.directive(GRANT, 4, Directive.Action.EVICT, 0)),
                entry("cutShort", CUT_SHORT),
                entry("interrupted", INTERRUPTED),
                entry("started", STARTED),
                entry("exit0", report("h", ATTEMPT, exit(0))),
                entry("exit1", report("h", ATTEMPT, exit(1))),
                entry("otherHost", report("elsewhere", ATTEMPT, exit(0))),
                entry("otherAttempt", report("h", new Placement(GRANT, 2).attempt(), exit(0))),
                entry(
                        "unknownRuns",
                        new WorkloadCommand.Reported("h", new Report.JobReport(ATTEMPT, NOON, null), true)),
                entry("hostDown", new WorkloadCommand.HostLost(GRANT, false, "down")),
                entry("hostOff", new WorkloadCommand.HostLost(GRANT, true, "off")));
        Given.covers(
                commands,
                Set.of(MemberCommand.MemberIs.class, MemberCommand.CancelMember.class, MemberCommand.HoldMember.class),
                JobCommand.class,
                WorkloadCommand.class);
        Given.table(states, commands, """
                -              queued    held      starting  running   suspended preempted stopping  succeeded failed cancelled
                submit         .         .         .         .         .         .         .         .         .      .
                enrol          .         .         .         .         .         .         .         .         .      .
                enrolCancelled cancelled cancelled stopping  stopping  stopping  =         .         .         .      .
                hold           held      .         no        no        no        no        no        no        no     no
                release        .         queued    .         .         .         .         .         .         .      .
                cancel         cancelled cancelled stopping  stopping  stopping  =         .         no        no     .
                alter          =         =         no        no        no        no        no        no        no     no
                requeue        .         .         no        no        no        no        no        no        no     no
                freeze         no        no        no        =         =         no        no        no        no     no
                thaw           no        no        no        .         no        no        no        no        no     no
                rerun          no        no        no        no        no        no        no        no        queued no
                offer          starting  .         .         .         .         .         .         .         .      .
                staleOffer     .         .         .         .         .         .         .         .         .      .
                suspend        starting  .         =         =         .         .         .         .         .      .
                continue       starting  .         .         .         =         .         .         .         .      .
                vacate         stopping  .         stopping  stopping  stopping  .         .         .         .      .
                kill           stopping  .         stopping  stopping  stopping  =         .         .         .      .
                started        .         .         running   .         .         .         .         .         .      .
                exit0          .         .         succeeded succeeded succeeded succeeded cancelled .         .      .
                exit1          .         .         failed    failed    failed    failed    cancelled .         .      .
                interrupted    .         .         failed    failed    failed    failed    cancelled .         .      .
                cutShort       .         .         failed    failed    failed    failed    cancelled .         .      .
                otherHost      .         .         .         .         .         .         .         .         .      .
                otherAttempt   .         .         .         .         .         .         .         .         .      .
                unknownRuns    running   running   running   .         .         .         .         .         .      .
                hostDown       .         .         .         .         .         .         .         .         .      .
                hostOff        .         .         failed    failed    failed    failed    cancelled .         .      .
                """);
    }

    @Test
    void anOfferDeclinedWhileHeldIsNotAcceptedAfterRelease() {
        State released = after(QUEUED, new JobCommand.Hold(), new JobCommand.Release());
        Decision decision = released.decide(OFFER, NOON);
        assertThat(decision.events()).isEmpty();
        assertThat(decision.mail()).contains(GRANT.giveBack());
    }

    @Test
    void aSecondGrantForTheSameTicketIsGivenBack() {
        Grant second = Given.grant(Workload.job("1"), 1, 8);
        assertThat(RUNNING.decide(Given.offer(second), NOON).mail())
                .contains(second.giveBack())
                .doesNotContain(GRANT.giveBack());
    }

    @Test
    void anEndFreesTheSlotAndTheAgent() {
        assertThat(Given.names(RUNNING.decide(report("h", ATTEMPT, exit(0)), NOON).mail().stream()))
                .containsExactly("Reclaim", "Forget");
    }

    @Test
    void aJobThatHasEndedAndIsReportedRunningIsKilled() {
        assertThat(Given.names(after(QUEUED, CANCEL).decide(STARTED, NOON).mail().stream()))
                .containsExactly("Stop");
    }

    @Test
    void aPreemptedJobIsRequeuedIfItIsRerunnableOrNeverRan() {
        State rerunnable = after(submitted(RERUNNABLE), offer(RERUNNABLE, 1, EVICT), STARTED);
        Command unstarted = new WorkloadCommand.Reported(
                "h", new Report.JobReport(ATTEMPT, null, new Report.JobEnd(NOON, null, null, null, null, false, null)));
        for (State requeued : List.of(after(rerunnable, CUT_SHORT), after(QUEUED, OFFER, VACATE, unstarted))) {
            assertThat(after(requeued, OFFER).summary().status())
                    .as("after an offer for its old ticket")
                    .isEqualTo("queued");
            assertThat(((Job) after(
                                    requeued,
                                    offer(((Job) requeued).spec().rerunnable() ? RERUNNABLE : "", 2, Directive.NONE)))
                            .view(null, null)
                            .attempt())
                    .isEqualTo(2);
        }
        assertThat(after(rerunnable, CANCEL, CUT_SHORT).summary().status()).isEqualTo("cancelled");
        assertThat(after(RUNNING, VACATE, CUT_SHORT).summary().reason())
                .isEqualTo("preempted, and not rerunnable: because");
    }

    @Test
    void aJobThatHostsFailToLaunchIsPlacedAgainAndAtLastHeld() {
        State job = QUEUED;
        for (int attempt = 1; attempt <= 10; attempt++) {
            assertThat(job.summary().status()).isEqualTo("queued");
            Grant grant = Given.grant(Workload.job("1"), attempt, attempt);
            job = after(job, Given.offer(grant));
            Decision failed = job.decide(
                    new WorkloadCommand.Reported(
                            "h",
                            new Report.JobReport(
                                    new Placement(grant, attempt).attempt(),
                                    null,
                                    new Report.JobEnd(NOON, null, null, "no prologue", null, false, "no prologue"))),
                    NOON);
            assertThat(failed.mail())
                    .contains(new Mail(
                            Address.host(grant.host()),
                            new LedgerCommand.Reclaim(grant.slot(), attempt, new Launch("no prologue"))));
            job = failed.applyTo(job);
        }
        assertThat(job.summary().status()).isEqualTo("held");
        assertThat(job.summary().reason()).contains("failed to launch it 10 times");
        assertThat(((Job) after(job, new JobCommand.Release())).past().failedLaunches())
                .isZero();
    }

    @Test
    void aFaultOfTheHostAfterTheJobRanLeavesItsResult() {
        assertThat(after(
                                RUNNING,
                                report(
                                        "h",
                                        ATTEMPT,
                                        new Report.JobEnd(NOON, 0, null, null, null, false, "no epilogue")))
                        .summary()
                        .status())
                .isEqualTo("succeeded");
    }

    @Test
    void aSuspensionIsShownOnceItIsSeen() {
        Command runs = new WorkloadCommand.Reported("h", new Report.JobReport(ATTEMPT, NOON, null, false));
        Command frozen = new WorkloadCommand.Reported("h", new Report.JobReport(ATTEMPT, NOON, null, true));
        assertThat(after(QUEUED, SUSPEND, runs).summary().status()).isEqualTo("running");
        assertThat(after(QUEUED, SUSPEND, runs).summary().reason()).isEqualTo("being suspended: because");
        assertThat(after(QUEUED, SUSPEND, runs, frozen).summary().status()).isEqualTo("suspended");
    }

    @Test
    void aSuspensionThatComesBeforeTheStartTakesEffectAtIt() {
        assertThat(after(QUEUED, SUSPEND, STARTED).summary().status()).isEqualTo("suspended");
    }

    @Test
    void usageIsSummedOverAttempts() {
        State rerunnable = after(submitted(RERUNNABLE), offer(RERUNNABLE, 1, EVICT));
        Job requeued = (Job) after(
                rerunnable,
                report("h", ATTEMPT, new Report.JobEnd(NOON, 143, 15, null, new Usage(2, 900), true, null)));
        assertThat(requeued.view(null, new Usage(1.5, 100)).usage()).isEqualTo(new Usage(3.5, 900));
    }

    @Test
    void aLimitFailsAJobWhoseShellExitedZero() {
        Job job = (Job) after(
                RUNNING,
                report(
                        "h",
                        ATTEMPT,
                        new Report.JobEnd(NOON, 0, null, "out of memory: limit 64 MiB", null, false, null)));
        assertThat(job.view(null, null))
                .extracting(JobView::state, JobView::reason, JobView::exitCode)
                .containsExactly(JobState.FAILED, "out of memory: limit 64 MiB", 0);
    }

    @Test
    void aFailureIsRetriedEverLaterAndThenStands() {
        String fields = ",\"retries\":3,\"retryDelaySeconds\":5";
        State job = submitted(fields);
        List<Long> pauses = new ArrayList<>();
        for (int attempt = 1; job.summary().status().equals("queued"); attempt++) {
            job = after(
                    job,
                    offer(fields, attempt, Directive.NONE),
                    report("h", new Attempt(Workload.job("1"), attempt, 1, 6 + attempt), exit(1)));
            if (job.alarm() != null) {
                assertThat(job.pending()).isEmpty();
                pauses.add(Duration.between(NOON, job.alarm()).toSeconds());
                job = Given.atAlarm(job);
            }
        }
        assertThat(pauses).containsExactly(5L, 10L, 20L);
        assertThat(job.summary().reason()).isEqualTo("exited with status 1");
    }

    @Test
    void aRequeueRunsItAgainHoweverItEndsUnlessItIsCancelled() {
        State stopping =
                after(submitted(RERUNNABLE), offer(RERUNNABLE, 1, Directive.NONE), STARTED, new JobCommand.Requeue());
        assertThat(Stream.of(
                                after(stopping, CUT_SHORT),
                                after(stopping, report("h", ATTEMPT, exit(0))),
                                after(
                                        stopping,
                                        report(
                                                "h",
                                                ATTEMPT,
                                                new Report.JobEnd(NOON, 0, null, "over walltime", null, false, null))),
                                after(stopping, CANCEL, CUT_SHORT))
                        .map(job -> job.summary().status()))
                .containsExactly("queued", "queued", "queued", "cancelled");
    }

    private static State running(String fields) {
        return after(submitted(fields), offer(fields, 1, Directive.NONE), STARTED);
    }

    @Test
    void anInterruptionIsNoResult() {
        assertThat(Stream.of(RERUNNABLE, ",\"retries\":1")
                        .map(fields ->
                                after(running(fields), INTERRUPTED).summary().status()))
                .containsExactly("queued", "queued");
        assertThat(((Job) after(RUNNING, INTERRUPTED)).view(null, null))
                .extracting(JobView::state, JobView::reason, JobView::exitCode)
                .containsExactly(JobState.FAILED, "interrupted: shut down", null);
    }

    @Test
    void onlyThoseWhoAskedForItGetASecondCopyOnSilence() {
        String imported = RERUNNABLE + ",\"origin\":{\"system\":\"slurm\",\"dir\":\"/\"}";
        List<State> jobs = Stream.of(
                        RERUNNABLE,
                        imported + ",\"rerunOnSilence\":true",
                        imported,
                        RERUNNABLE + ",\"rerunOnSilence\":false",
                        ",\"retries\":1")
                .map(JobTest::running)
                .toList();
        assertThat(jobs.stream()
                        .map(job -> after(job, new WorkloadCommand.HostLost(GRANT, false, "down"))
                                .summary()
                                .status()))
                .containsExactly("queued", "queued", "running", "running", "running");
        assertThat(jobs.stream()
                        .map(job -> after(job, new WorkloadCommand.HostLost(GRANT, true, "off"))
                                .summary()
                                .status()))
                .containsOnly("queued");
    }

    @Test
    void altersOfDifferentFieldsBothHold() {
        assertThat(((Job) after(QUEUED, Given.alter("{\"priority\":3}"), Given.alter("{\"name\":\"n\"}"))).spec())
                .extracting(JobSpec::priority, JobSpec::name)
                .containsExactly(3, "n");
        assertThat(QUEUED.decide(Given.alter("{\"queue\":\"none\"}"), NOON)
                        .refusal()
                        .code())
                .isEqualTo(Refusal.Code.UNKNOWN_QUEUE);
    }

    @Test
    void aSlotThatWasGrantedForAnotherShapeIsGivenBack() {
        Decision decision = submitted(",\"cpus\":2").decide(OFFER, NOON);
        assertThat(decision.mail()).contains(GRANT.giveBack());
        assertThat(decision.events()).extracting(StoredForms::typeOf).containsExactly("reticketed");
    }

    @Test
    void anAttemptIsChargedFromItsStartToItsEndDayByDay() {
        Event ended = RUNNING.decide(
                        report(
                                "h",
                                ATTEMPT,
                                new Report.JobEnd(
                                        NOON.plus(Duration.ofHours(16)),
                                        0,
                                        null,
                                        null,
                                        new Usage(400, 0),
                                        false,
                                        null)),
                        NOON)
                .events()
                .get(0);
        assertThat(Days.of(RUNNING.charge(ended)))
                .containsExactly(
                        new Spent(LocalDate.of(2026, 1, 1), "ann", "", "default", 12 * 3600, 300, 0, 0),
                        new Spent(LocalDate.of(2026, 1, 2), "ann", "", "default", 4 * 3600, 100, 0, 0));
    }
}
