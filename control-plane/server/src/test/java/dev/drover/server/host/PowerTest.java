package dev.drover.server.host;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.Given;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.assignment.Policies;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PowerTest {
    private static final PowerSaving.WakeOnLan CARD = PowerSaving.WakeOnLan.parse("52-54-00-AB-CD-EF");
    private static final HostFacts FACTS = new HostFacts(
            "1",
            Given.ONE_CPU,
            new Processors(1, 1),
            null,
            null,
            VmSupport.PLAIN,
            "proc",
            List.of(),
            new PowerSaving(600L, CARD));
    private static final Command CONNECT =
            new HostCommand.Connect("h", "c", new ToServer.Hello(1, "first", null, null, FACTS, false, null), 0);
    private static final Command PROPOSE =
            new LedgerCommand.Propose(new Ticket(Workload.job("1"), 1), Given.shape(Workload.Kind.JOB, Given.ONE_CPU));
    private static final State IDLE =
            after(new Absent(), CONNECT, new Policies.Adopt(1, new TreeMap<>(), "default", Policy.DEDICATED));
    static final State ASLEEP = Given.atAlarm(IDLE);

    @Test
    void anIdleHostSleepsOnceItsTimeIsUp() {
        assertThat(IDLE.alarm()).isEqualTo(NOON.plusSeconds(600));
        assertThat(IDLE.decide(new Command.Alarm(), NOON.plusSeconds(599)).events())
                .isEmpty();
        assertThat(ASLEEP.summary().status()).isEqualTo("asleep");
        assertThat(ASLEEP.alarm()).isNull();
    }

    @Test
    void workADrainOrItsOwnerKeepsItAwake() {
        assertThat(List.of(PROPOSE, new HostCommand.Drain(null), new LedgerCommand.OwnerIs(1, true, "typing")))
                .allMatch(command -> after(IDLE, command).alarm() == null);
    }

    @Test
    void theIdleTimeCountsFromItsLastWork() {
        State busy = after(IDLE, PROPOSE);
        assertThat(busy.decide(new LedgerCommand.Reclaim(1, 1, null), NOON.plusSeconds(5000))
                        .applyTo(busy)
                        .alarm())
                .isEqualTo(NOON.plusSeconds(5600));
    }

    @Test
    void itIsWokenUntilItConnectsOrIsGivenUp() {
        PendingMessage knock = PendingMessage.untilDone(new Mail(Address.link("h"), new LinkCommand.WakeMachine(CARD)));
        State waking = after(ASLEEP, new LedgerCommand.WakeUp("work"));
        assertThat(waking.pending()).contains(knock);
        assertThat(after(waking, CONNECT).pending()).doesNotContain(knock);
        assertThat(Given.atAlarm(waking).pending()).doesNotContain(knock);
        assertThat(Given.atAlarm(waking).summary())
                .extracting(Summary::status, Summary::reason)
                .containsExactly("down", "it did not wake within 10m");
    }

    @Test
    void aDrainedHostIsNotOfferedForWaking() {
        assertThat(((Host) ASLEEP).capacity().availability()).isEqualTo(HostCapacity.Availability.ASLEEP);
        assertThat(((Host) after(ASLEEP, new HostCommand.Drain(null)))
                        .capacity()
                        .availability())
                .isEqualTo(HostCapacity.Availability.CLOSED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "52:54:00:ab:cd",
                "52:54:00:ab:cd:ef@name",
                "52:54:00:ab:cd:ef@10.0.0.256",
                "52:54:00:ab:cd:ef@10.0.0.1:0"
            })
    void aBadCardIsRefused(String text) {
        assertThatThrownBy(() -> PowerSaving.WakeOnLan.parse(text)).hasMessageContaining("is not a card to wake");
    }
}
