package dev.drover.server.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResendScheduleTest {
    private static final Mail MAIL = new Mail(Address.SCHEDULER, new Command.Read());

    private final ResendSchedule schedule = new ResendSchedule();

    @Test
    void aMessageIsSentAtOnceAndThenEverMoreRarely() {
        schedule.changed(List.of(PendingMessage.untilDone(MAIL)), 0);

        assertThat(IntStream.range(0, 100)
                        .filter(second -> !schedule.takeDue(second * 1000L).isEmpty()))
                .containsExactly(0, 2, 6, 14, 30, 60, 90);
    }

    @Test
    void oneForAWakeWaitsForThatAndEndsAtItsReceipt() {
        schedule.changed(List.of(PendingMessage.whenWoken(MAIL)), 0);
        assertThat(schedule.nextDueMillis()).isEqualTo(ResendSchedule.NEVER);

        schedule.makeAllDue(1);
        long receipt = schedule.takeDue(1).get(0).receipt();
        assertThat(schedule.nextDueMillis()).isEqualTo(2001);

        schedule.received(receipt);
        assertThat(schedule.nextDueMillis()).isEqualTo(ResendSchedule.NEVER);
    }

    @Test
    void aReceiptFromBeforeAWakeDoesNotCount() {
        schedule.changed(List.of(PendingMessage.untilReceived(MAIL)), 0);
        long early = schedule.takeDue(0).get(0).receipt();
        schedule.makeAllDue(1);
        schedule.takeDue(1);

        schedule.received(early);

        assertThat(schedule.takeDue(2001)).hasSize(1);
    }

    @Test
    void anEntityThatIsOnlyReadRepeatsNothingThatWasReceived() {
        schedule.recovered(List.of(PendingMessage.untilReceived(MAIL)), 0);

        assertThat(schedule.takeDue(60_000)).isEmpty();
    }
}
