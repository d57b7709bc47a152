package dev.drover.server.entity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.Pace;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RemindersTest {
    private static final Mail MAIL = new Mail(Address.SCHEDULER, new Command.Read());

    private final Reminders reminders = new Reminders();

    @Test
    void aDebtIsSentAtOnceAndThenEverMoreRarely() {
        List<Integer> sent = IntStream.range(0, 100)
                .filter(second -> !reminders
                        .due(List.of(Debt.pressing(MAIL)), second * 1000L)
                        .isEmpty())
                .boxed()
                .toList();
        assertThat(sent).containsExactly(0, 2, 6, 14, 30, 60, 90);
    }

    @Test
    void aRoutineDebtWaitsUnlessTheActorIsWoken() {
        reminders.due(List.of(), 0);
        assertThat(reminders.due(List.of(Debt.routine(MAIL)), 0)).isEmpty();
        reminders.makeAllDue(List::of);
        assertThat(reminders.due(List.of(Debt.routine(MAIL)), 1)).hasSize(1);
    }

    @Test
    void aReceiptLetsTheActorSleep() {
        reminders.due(List.of(Debt.toScheduler(MAIL.command())), 0);
        assertThat(reminders.nextDueMillis()).hasValue(2000);
        reminders.received(MAIL);
        assertThat(reminders.nextDueMillis()).isEmpty();
    }

    @Test
    void aCrowdedServerRepeatsLessOften() {
        Reminders slow = new Reminders(() -> Pace.of(2500, 2));
        slow.due(List.of(Debt.pressing(new Mail(Address.SCHEDULER, new Command.Wake()))), 0);
        assertThat(slow.nextDueMillis()).hasValue(10_000);
        assertThat(Pace.of(500, 2)).isEqualTo(Pace.USUAL);
    }

    @Test
    void aCrowdedServerSpreadsOutOnlyTheStandingDebtsFromBeforeItWoke() {
        Reminders slow = new Reminders(() -> Pace.of(2500, 2));
        List<Debt> debts = IntStream.rangeClosed(1, 100)
                .mapToObj(slot -> Debt.standing(new Mail(Address.slot("h", slot), new Command.Read())))
                .toList();
        slow.makeAllDue(() -> debts.subList(0, 99));

        assertThat(slow.due(debts, 0)).contains(debts.get(99)).hasSizeLessThan(10);
        assertThat(slow.due(debts, 150_000)).hasSize(100);
    }
}
