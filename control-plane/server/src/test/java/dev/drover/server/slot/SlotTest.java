package dev.drover.server.slot;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Workload;
import dev.drover.server.Given;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SlotTest {
    private static final State UNUSED = Slot.unused("h/1");

    private static Command claim(long claim) {
        return new SlotCommand.Claim(Given.grant(Workload.job(Long.toString(claim)), 1, claim));
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, State> states = Map.of(
                "unused", UNUSED,
                "claimed", after(UNUSED, claim(5)),
                "released", after(UNUSED, claim(5), new SlotCommand.Release(5)));
        Map<String, Command> commands = Map.of(
                "claim",
                claim(5),
                "oldClaim",
                claim(4),
                "release",
                new SlotCommand.Release(5),
                "oldRelease",
                new SlotCommand.Release(4));
        Given.covers(commands, Set.of(), SlotCommand.class);
        Given.table(states, commands, """
                -          unused  claimed   released
                claim      claimed .         .
                oldClaim   claimed .         .
                release    .       unclaimed .
                oldRelease .       .         .
                """);
    }

    @Test
    void aHostThatMissedTheReleaseIsToldAgain() {
        State released = after(UNUSED, claim(5), new SlotCommand.Release(5));
        assertThat(released.decide(claim(5), NOON).mail())
                .containsExactly(new Mail(Address.host("h"), new LedgerCommand.Reclaim(1, 5)));
    }

    @Test
    void aSecondClaimOnAHeldSlotIsABrokenInvariant() {
        assertThatThrownBy(() -> after(UNUSED, claim(5), claim(6))).isInstanceOf(IllegalStateException.class);
    }
}
