package dev.drover.server.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WakesTest {
    @Test
    void thousandsOfWakesGoByDegreesAndEachGoesOnce() {
        List<PendingMessage> wakes = IntStream.range(0, 1000)
                .mapToObj(member ->
                        PendingMessage.whenWoken(new Mail(Address.of(Workload.job("1." + member)), new Command.Wake())))
                .toList();
        ResendSchedule schedule = new ResendSchedule();
        schedule.recovered(wakes, 0);
        schedule.makeAllDue(0);
        List<Mail> sent = new ArrayList<>();
        for (long now = 0; now < 10_000; now += 100) {
            List<ResendSchedule.Due> due = schedule.takeDue(now);
            assertThat(due).hasSizeLessThanOrEqualTo(64);
            for (ResendSchedule.Due each : due) {
                sent.add(each.mail());
                schedule.received(each.receipt());
            }
        }
        assertThat(sent).isEqualTo(wakes.stream().map(PendingMessage::mail).toList());
        assertThat(schedule.nextDueMillis()).isEqualTo(ResendSchedule.NEVER);
    }
}
