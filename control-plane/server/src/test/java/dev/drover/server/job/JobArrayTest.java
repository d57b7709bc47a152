package dev.drover.server.job;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Json;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.Given;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.journal.StoredForms;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class JobArrayTest {
    private static final Command CANCEL = new JobCommand.Cancel();

    private static Command submit(String array, boolean held) {
        return new JobCommand.Submit("1", Given.jobSpec(",\"held\":" + held + ",\"array\":" + array), new Payer("ann"));
    }

    private static JobArray array(String array, Command... then) {
        return (JobArray) after(after(new Absent(), submit(array, false)), then);
    }

    private static Command offer(int index) {
        return Given.offer(Given.grant(Workload.job("1." + index), 1, index));
    }

    private static Command member(int index, JobState state) {
        return new MemberCommand.MemberIs(index, state, null);
    }

    @Test
    void everyStateAnswersEveryCommand() {
        String one = "{\"indices\":\"5\"}";
        Map<String, State> states = Map.of(
                "held", after(new Absent(), submit(one, true)),
                "queued", array(one),
                "running", array(one, offer(5)),
                "stopping", array(one, offer(5), CANCEL),
                "succeeded", array(one, offer(5), member(5, JobState.SUCCEEDED)),
                "failed", array(one, offer(5), member(5, JobState.FAILED)),
                "cancelled", array(one, CANCEL));
        Map<String, Command> commands = Map.ofEntries(
                entry("submit", submit(one, false)),
                entry("hold", new JobCommand.Hold()),
                entry("release", new JobCommand.Release()),
                entry("cancel", CANCEL),
                entry("alter", Given.alter("{\"cpus\":2}")),
                entry("requeue", new JobCommand.Requeue()),
                entry("freeze", new JobCommand.Suspend(true)),
                entry("rerunNone", new JobCommand.Rerun(List.of(), 0)),
                entry("offer", offer(5)),
                entry("cancelMember", new MemberCommand.CancelMember(5)),
                entry("holdMember", new MemberCommand.HoldMember(5, true)),
                entry("releaseMember", new MemberCommand.HoldMember(5, false)),
                entry("cancelStranger", new MemberCommand.CancelMember(6)),
                entry("memberRuns", member(5, JobState.RUNNING)),
                entry("memberSucceeds", member(5, JobState.SUCCEEDED)),
                entry("memberFails", member(5, JobState.FAILED)));
        Given.covers(commands, Set.of(MemberCommand.Enrol.class), JobCommand.class);
        Given.table(states, commands, """
                -              held      queued    running   stopping  succeeded failed cancelled
                submit         .         .         .         .         .         .      .
                alter          =         =         =         no        no        no     no
                requeue        no        no        no        no        no        no     no
                freeze         no        no        no        no        no        no     no
                rerunNone      no        no        no        no        no        no     no
                hold           .         held      =         no        no        no     no
                release        queued    .         .         .         .         .      .
                cancel         cancelled cancelled stopping  .         no        no     .
                offer          .         running   .         .         .         .      .
                cancelMember   cancelled cancelled =         .         .         .      .
                holdMember     .         =         .         .         .         .      .
                releaseMember  =         .         .         .         .         .      .
                cancelStranger .         .         .         .         .         .      .
                memberRuns     .         .         =         =         .         .      .
                memberSucceeds .         .         succeeded cancelled .         .      .
                memberFails    .         .         failed    cancelled .         .      .
                """);
    }

    @Test
    void anAlterOfItsAccountChangesWhoPaysForTheMembersThatWait() {
        JobChange change = Json.read("{\"account\":\"physics\"}", JobChange.class);

        JobArray altered = array("{\"indices\":\"1-3\"}").evolve(new ArrayEvent.Altered(change, null, NOON));

        assertThat(altered.payer()).isEqualTo(new Payer("ann", "physics"));
        assertThat(altered.standIn(1).shape().payer()).isEqualTo(altered.payer());
    }

    @Test
    void failedMembersRunAgainWithinTheArraysCapAndOldNewsOfThemIsPassedOver() {
        JobArray failed = array(
                "{\"indices\":\"1-3\",\"maxRunning\":1}",
                offer(1),
                member(1, JobState.FAILED),
                offer(2),
                member(2, JobState.SUCCEEDED),
                offer(3),
                member(3, JobState.FAILED));
        Command rerun = new JobCommand.Rerun(List.of(1, 3), 0);
        JobArray again = (JobArray) after(failed, rerun, member(1, JobState.FAILED));
        assertThat(again.view(null).counts()).isEqualTo(Map.of(JobState.QUEUED, 2, JobState.SUCCEEDED, 1));
        assertThat(again.pending()).map(message -> message.mail().to().id()).containsExactly("1.1");
        assertThat(again.decide(rerun, Given.NOON).refusal()).isNotNull();

        State second = after(again, new MemberCommand.MemberIs(1, JobState.SUCCEEDED, 1));
        assertThat(after(second, new MemberCommand.MemberIs(3, JobState.SUCCEEDED, 1))
                        .summary()
                        .status())
                .isEqualTo("succeeded");
        assertThat(after(second, new MemberCommand.MemberIs(3, JobState.FAILED, 1))
                        .summary()
                        .reason())
                .isEqualTo("1 of 3 members failed");
        assertThat(((JobArray) after(again, CANCEL, new MemberCommand.MemberIs(1, JobState.CANCELLED, 1)))
                        .view(null)
                        .counts())
                .isEqualTo(Map.of(JobState.FAILED, 1, JobState.SUCCEEDED, 1, JobState.CANCELLED, 1));
    }

    @Test
    void aMillionQueuedMembersAreASmallRecordThatCanSleep() {
        JobArray array = array("{\"indices\":\"1-1000000\"}");
        assertThat(array.view(null).counts()).isEqualTo(Map.of(JobState.QUEUED, 1_000_000));
        assertThat(StoredForms.write(array)).hasSizeLessThan(2_000);
        assertThat(array.pending()).hasSize(256).allMatch(debt -> debt.sent() == PendingMessage.Sent.UNTIL_RECEIVED);
    }

    @Test
    void theCapAdmitsAMemberForEachThatEnds() {
        String capped = "{\"indices\":\"1-9:2\",\"maxRunning\":2}";
        assertThat(array(capped, offer(1)).members().waiting()).containsExactly(3);
        assertThat(array(capped, offer(3), member(3, JobState.FAILED)).members().waiting())
                .containsExactly(1, 5);
    }

    @Test
    void aMemberCancelledOutOfTurnIsPassedOver() {
        JobArray array = array(
                "{\"indices\":\"1-3\",\"maxRunning\":1}",
                new MemberCommand.CancelMember(2),
                offer(1),
                member(1, JobState.SUCCEEDED));
        assertThat(array.members().waiting()).containsExactly(3);
        assertThat(array.standIn(2).state()).isEqualTo(JobState.CANCELLED);
        assertThat(Given.names(array.decide(offer(2), NOON).mail().stream())).containsExactly("Withdraw", "Reclaim");
        assertThat(((JobArray) after(array, offer(3), member(3, JobState.SUCCEEDED)))
                        .view(null)
                        .counts())
                .isEqualTo(Map.of(JobState.SUCCEEDED, 2, JobState.CANCELLED, 1));
    }

    @Test
    void anOfferMakesTheMemberWhichThenAnswersItsEnrolment() {
        List<Mail> mail = array("{\"indices\":\"4\"}").decide(offer(4), NOON).mail();
        State member = after(new Absent(), mail.stream().map(Mail::command).toArray(Command[]::new));
        assertThat(member.decide(mail.get(0).command(), NOON).mail())
                .containsExactly(new Mail(Address.array("1"), member(4, JobState.STARTING)));
    }

    @Test
    void aHoldKeepsBackTheMembersThatHaveNotBeenPlaced() {
        JobArray held = array("{\"indices\":\"1-3\"}", offer(1), new JobCommand.Hold());
        assertThat(held.view(null).counts()).isEqualTo(Map.of(JobState.STARTING, 1, JobState.HELD, 2));
        assertThat(Given.names(held.pending().stream().map(PendingMessage::mail)))
                .containsExactly("Wake");
        State released = after(held, new JobCommand.Release());
        assertThat(Given.names(released.pending().stream().map(PendingMessage::mail)))
                .containsExactly("Demand", "Demand", "Wake");
        assertThat(released.decide(offer(2), NOON).events())
                .as("an offer from before the hold")
                .isEmpty();
    }

    @Test
    void membersAreHeldAndReleasedOneByOneWithinTheCap() {
        JobArray held = array(
                "{\"indices\":\"1-4\",\"maxRunning\":1}",
                new JobCommand.Hold(),
                new MemberCommand.HoldMember(3, false),
                new MemberCommand.HoldMember(4, false));
        assertThat(held.firstWaiting()).contains(Workload.job("1.3"));
        assertThat(held.pending()).hasSize(1);
        assertThat(held.view(null).counts()).isEqualTo(Map.of(JobState.QUEUED, 2, JobState.HELD, 2));
        assertThat(((JobArray) after(held, new JobCommand.Hold())).firstWaiting())
                .isEmpty();

        JobArray one = array("{\"indices\":\"1-2\",\"maxRunning\":1}", new MemberCommand.HoldMember(1, true));
        assertThat(one.firstWaiting()).contains(Workload.job("1.2"));
        assertThat(one.standIn(1).state()).isEqualTo(JobState.HELD);
        assertThat(((JobArray) after(one, new JobCommand.Release())).standIn(1).state())
                .isEqualTo(JobState.QUEUED);
        assertThat(((JobArray) after(one, CANCEL)).view(null).counts()).isEqualTo(Map.of(JobState.CANCELLED, 2));
    }
}
