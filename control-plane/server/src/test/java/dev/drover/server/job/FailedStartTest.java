package dev.drover.server.job;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.NoOtherHost;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Payer;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailedStartTest {
    private static final String FAILURE = "program not found: /apps/x";

    private Job job = new JobEvent.Submitted("1", Given.jobSpec(""), new Payer("ann"), 1, NOON).opened();

    /** Gives the hosts that were blamed. With nothing missing, the job starts. */
    private List<String> tryOn(String host, Report.Missing missing) {
        job = (Job) after(job, Given.offer(new Grant(host, 1, 1, job.ticket(), job.shape())));
        Report.JobEnd end =
                missing == null ? null : new Report.JobEnd(NOON, 127, null, FAILURE, null, false, null, missing);
        Decision heard = job.decide(
                new WorkloadCommand.Reported(
                        host, new Report.JobReport(job.placement().attempt(), end == null ? NOON : null, end)),
                NOON);
        job = (Job) heard.applyTo(job);
        return heard.mail().stream()
                .filter(mail -> mail.command().equals(new LedgerCommand.Lacks("ann", "why", NOON)))
                .map(mail -> mail.to().id())
                .toList();
    }

    private List<String> failOn(String host) {
        return tryOn(host, new Report.Missing("why", false));
    }

    private void assertFailedAsAtFirst() {
        assertThat(job.outcome()).isEqualTo(new Outcome(JobState.FAILED, FAILURE, 127, null, null, NOON));
    }

    @Test
    void hostsAreBlamedOnlyOnceTheJobHasStartedElsewhere() {
        assertThat(failOn("b")).isEmpty();
        assertThat(failOn("a")).isEmpty();
        assertThat(job.shape().wants().notOn()).containsExactly("a", "b");
        assertThat(tryOn("c", null)).containsExactly("b", "a");
        assertThat(job.past().failedStarts()).isEmpty();
    }

    @Test
    void aHostThatIsSureIsBlamedAtOnceAndMayBeTriedAgain() {
        assertThat(tryOn("a", new Report.Missing("why", true))).containsExactly("a");
        assertThat(job.isWaiting()).isTrue();
        assertThat(job.shape().wants().notOn()).isEmpty();
    }

    @Test
    void aTypoFailsOnTheFifthHostAndBlamesNone() {
        for (String host : List.of("a", "b", "c", "d", "e")) {
            assertThat(job.isWaiting()).isTrue();
            assertThat(failOn(host)).isEmpty();
        }
        assertFailedAsAtFirst();
    }

    @Test
    void orWhenNoOtherHostCouldTakeIt() {
        Command late = new NoOtherHost(job.ticket());
        failOn("a");
        assertThat(after(job, late)).isEqualTo(job);
        Command now = new NoOtherHost(job.ticket());
        job = (Job) after(job, now, now);
        assertFailedAsAtFirst();
    }

    @Test
    void aJobThatWaitsForABusyHostTriesTheFirstAgainAndIsNeverHeld() {
        for (int round = 0; round < 12; round++) {
            failOn("a");
            assertThat(job.alarm()).isEqualTo(NOON.plusSeconds(900));
            job = (Job) Given.atAlarm(job);
            assertThat(job.isWaiting()).isTrue();
            assertThat(job.shape().wants().notOn()).isEmpty();
        }
    }
}
