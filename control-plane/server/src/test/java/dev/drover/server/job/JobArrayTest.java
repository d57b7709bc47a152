package dev.drover.server.job;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.api.JobState;
import dev.drover.server.Given;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.journal.StoredForms;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class JobArrayTest {
    private static final Command CANCEL = new JobCommand.Cancel();

    private static Command submit(String array, boolean held) {
        return new JobCommand.Submit("1", Given.jobSpec(",\"held\":" + held + ",\"array\":" + array), "ann");
    }

    private static JobArray array(String array, Command... then) {
        return (JobArray) after(after(new Absent(), submit(array, false)), then);
    }

    private static Command member(int index, JobState state) {
        return new JobCommand.MemberIs(index, state);
    }

    @Test
    void everyStateAnswersEveryCommand() {
        String one = "{\"indices\":\"5\"}";
        Map<String, State> states = Map.of(
                "held", after(new Absent(), submit(one, true)),
                "queued", array(one),
                "running", array(one, member(5, JobState.RUNNING)),
                "stopping", array(one, CANCEL),
                "succeeded", array(one, member(5, JobState.SUCCEEDED)),
                "failed", array(one, member(5, JobState.FAILED)),
                "cancelled", array(one, CANCEL, member(5, JobState.CANCELLED)));
        Map<String, Command> commands = Map.of(
                "submit",
                submit(one, false),
                "hold",
                new JobCommand.Hold(),
                "release",
                new JobCommand.Release(),
                "cancel",
                CANCEL,
                "cancelMember",
                new JobCommand.CancelMember(5),
                "cancelStranger",
                new JobCommand.CancelMember(6),
                "memberRuns",
                member(5, JobState.RUNNING),
                "memberSucceeds",
                member(5, JobState.SUCCEEDED),
                "memberFails",
                member(5, JobState.FAILED));
        Given.covers(commands, Set.of(JobCommand.Enrol.class), JobCommand.class);
        Given.table(states, commands, """
                -              held      queued    running   stopping  succeeded failed cancelled
                submit         .         .         .         .         .         .      .
                hold           .         no        no        no        no        no     no
                release        queued    .         .         .         .         .      .
                cancel         cancelled stopping  stopping  .         no        no     .
                cancelMember   =         =         =         .         .         .      .
                cancelStranger .         .         .         .         .         .      .
                memberRuns     .         running   .         =         .         .      .
                memberSucceeds .         succeeded succeeded cancelled .         .      .
                memberFails    .         failed    failed    cancelled .         .      .
                """);
    }

    @Test
    void aMillionMembersAreASmallRecord() {
        JobArray array = array("{\"indices\":\"1-1000000\"}");
        assertThat(array.view(null).counts()).isEqualTo(Map.of(JobState.QUEUED, 1_000_000));
        assertThat(StoredForms.write(array)).hasSizeLessThan(20_000);
    }

    @Test
    void theCapAdmitsAMemberForEachThatEnds() {
        String capped = "{\"indices\":\"1-9:2\",\"maxRunning\":2}";
        assertThat(array(capped, member(1, JobState.RUNNING)).members().live()).containsOnlyKeys(1, 3);
        assertThat(array(capped, member(3, JobState.FAILED)).members().live()).containsOnlyKeys(1, 5);
    }

    @Test
    void aMemberCancelledOutOfTurnIsPassedOver() {
        JobArray array = array(
                "{\"indices\":\"1-3\",\"maxRunning\":1}",
                new JobCommand.CancelMember(2),
                member(2, JobState.CANCELLED),
                member(1, JobState.SUCCEEDED));
        assertThat(array.members().live()).containsOnlyKeys(3);
        assertThat(((JobArray) after(array, member(3, JobState.SUCCEEDED)))
                        .view(null)
                        .counts())
                .isEqualTo(Map.of(JobState.SUCCEEDED, 2, JobState.CANCELLED, 1));
    }

    @Test
    void aMemberAnswersItsEnrolmentOnceItHasLeftTheQueue() {
        Command enrol = array("{\"indices\":\"4\"}").debts().get(0).mail().command();
        State cancelled = after(new Absent(), enrol, CANCEL);
        assertThat(cancelled.decide(enrol, NOON).mail())
                .containsExactly(new Mail(Address.array("1"), member(4, JobState.CANCELLED)));
    }
}
