package dev.drover.server.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a job that the database has as queued makes of the attempts that hosts report after a restore. */
class RestoredJobTest {
    private static final Grant GRANT = Given.grant(Workload.job("1"), 1, 1);

    private static State queued(String fields) {
        return Given.after(new Absent(), new JobCommand.Submit("1", Given.jobSpec(fields), new Payer("ann")));
    }

    private static Command ended(int attempt, int exitCode) {
        Report.JobEnd end = new Report.JobEnd(Given.NOON, exitCode, null, null, null, false, null);
        return new WorkloadCommand.Reported(
                "h" + attempt,
                new Report.JobReport(new Attempt(Workload.job("1"), attempt, 1, 1), Given.NOON, end),
                true);
    }

    @ParameterizedTest
    @CsvSource({"1,2,3", "1,3,2", "2,1,3", "2,3,1", "3,1,2", "3,2,1"})
    void itsRetriesAreUsedUpInWhateverOrderItHearsOfThem(int first, int second, int third) {
        Job job = (Job) Given.after(queued(",\"retries\":2"), ended(first, 7), ended(second, 7), ended(third, 7));

        assertThat(job.state()).isEqualTo(JobState.FAILED);
        assertThat(job.attempts()).isEqualTo(3);
    }

    @Test
    void oneThatNeedsSeveralHostsIsHeld() {
        assertThat(((Job) Given.after(queued(",\"nodes\":2"), ended(1, 0))).state())
                .isEqualTo(JobState.HELD);
    }

    @Test
    void aGrantThatItHadNotTakenGoesBackAndTheRunElsewhereCounts() {
        Command unused = new WorkloadCommand.Unused(GRANT);

        assertThat(queued("").decide(unused, Given.NOON)).isEqualTo(Decision.send(GRANT.giveBack()));
        assertThat(new Absent().decide(unused, Given.NOON)).isEqualTo(Decision.send(GRANT.giveBack()));
        assertThat(((Job) Given.after(queued(""), unused, ended(1, 0))).state()).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void aGrantThatItHadTakenStays() {
        Job placed = (Job) Given.after(queued(""), Given.offer(GRANT));

        assertThat(placed.current()).isNotNull();
        assertThat(placed.decide(new WorkloadCommand.Unused(GRANT), Given.NOON)).isEqualTo(Decision.NOTHING);
    }

    @Test
    void soDoesOneThatItFirstHeardOfFromTheAgent() {
        Report running = new Report.JobReport(new Attempt(Workload.job("1"), 1, 1, 1), Given.NOON, null);
        State found = Given.after(
                queued(",\"requirements\":\"TARGET.Cpus > 0\""), new WorkloadCommand.Reported("h", running, true));

        assertThat(found.decide(Given.offer(GRANT), Given.NOON)).isEqualTo(Decision.NOTHING);
    }
}
