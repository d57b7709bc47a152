package dev.drover.server.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExitRulesTest {
    @Test
    void aJobStillSaysWhyItIsHeldOnceItIsAltered() {
        State held = Given.after(new Absent(), new JobCommand.Submit("1", Given.jobSpec(""), new Payer("ann")))
                .evolve(new JobEvent.HeldAtExit("its onExitHold was true", Given.NOON));

        Job altered = (Job) Given.after(held, Given.alter("{\"priority\":2}"));

        assertThat(altered.spec().priority()).isEqualTo(2);
        assertThat(altered.summary().reason()).isEqualTo("its onExitHold was true");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
        "onExitRemove":"ExitCode == 0"                ; 3 ; queued
        "onExitRemove":"ExitCode == 0"                ; 0 ; succeeded
        "onExitRemove":"ExitCode != 0"                ; 0 ; queued
        "onExitRemove":"ExitSignal == 9"              ; 3 ; failed
        "onExitRemove":"ExitCode == 3","retries":2    ; 3 ; failed
        "onExitRemove":"ExitCode == 3","retries":2    ; 4 ; queued
        "onExitRemove":"false","retries":0            ; 4 ; failed
        "onExitHold":"ExitBySignal || ExitCode != 0"  ; 1 ; held
        "onExitHold":"ExitBySignal || ExitCode != 0"  ; 0 ; succeeded
        """)
    void decideWhatFollowsAnExit(String rules, int status, String state) {
        JobSpec spec = Given.jobSpec("," + rules);
        Payer ann = new Payer("ann");
        Grant grant = new Grant("a", 1, 1, new Ticket(Workload.job("1"), 1), PlacementRequest.ofJob(spec, ann));
        Report.JobEnd end = new Report.JobEnd(Given.NOON, status, null, null, null, false, null);

        State job = Given.after(
                new Absent(),
                new JobCommand.Submit("1", spec, ann),
                Given.offer(grant),
                new WorkloadCommand.Reported(
                        "a", new Report.JobReport(new Placement(grant, 1).attempt(), Given.NOON, end)));

        assertThat(job.summary().status()).isEqualTo(state);
    }
}
