package dev.drover.server.slot;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.host.PolicySpec;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.OwnerActivity;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.PolicyReader;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

class SlotTest {
    private static final State UNUSED = Slot.unused("h/1");
    private static final State BUSY = after(UNUSED, claim(5));
    private static final Command RELEASE = new SlotCommand.Release(5);

    private static Grant grant(long claim) {
        return Given.grant(Workload.job(Long.toString(claim)), 1, claim);
    }

    private static Command claim(long claim) {
        return new SlotCommand.Claim(grant(claim), Policy.DEDICATED, null);
    }

    private static Command under(String... settings) {
        return new SlotCommand.Claim(grant(5), Given.policy(settings), Conditions.QUIET);
    }

    private static Command checkOwner(String... settings) {
        return new SlotCommand.CheckOwner(false, Given.policy(settings), Conditions.QUIET);
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, State> states = Map.of(
                "unused", UNUSED,
                "owner", after(UNUSED, checkOwner("START=false")),
                "busy", BUSY,
                "suspended", after(BUSY, under("SUSPEND=true")),
                "retiring", after(BUSY, under("PREEMPT=true", "MaxJobRetirementTime=60")),
                "vacating", after(BUSY, under("PREEMPT=true")),
                "killing", after(BUSY, under("PREEMPT=true", "WANT_VACATE=false")),
                "released", after(BUSY, RELEASE));
        Map<String, Command> commands = Map.ofEntries(
                entry("dedicated", claim(5)),
                entry("oldClaim", claim(4)),
                entry("noSample", new SlotCommand.Claim(grant(5), Given.policy("PREEMPT=true"), null)),
                entry("noStart", under("START=false", "MaxJobRetirementTime=60")),
                entry("suspend", under("SUSPEND=true", "CONTINUE=true")),
                entry("preempt", under("PREEMPT=true")),
                entry("retire", under("PREEMPT=true", "MaxJobRetirementTime=60")),
                entry("wantSuspend", under("PREEMPT=true", "WANT_SUSPEND=true")),
                entry("noVacate", under("PREEMPT=true", "WANT_VACATE=false")),
                entry("kill", under("KILL=true")),
                entry(
                        "undefined",
                        under(
                                "SUSPEND=undefined",
                                "CONTINUE=undefined",
                                "PREEMPT=undefined",
                                "KILL=undefined",
                                "MaxJobRetirementTime=60")),
                entry("ownerHere", checkOwner("START=false")),
                entry("ownerAway", checkOwner("START=TARGET.Owner == \"bob\"")),
                entry("drained", new SlotCommand.Vacate(5, "drain")),
                entry("release", RELEASE),
                entry("oldRelease", new SlotCommand.Release(4)));
        Given.covers(commands, Set.of(), SlotCommand.class);
        Given.table(states, commands, """
                -           unused owner     busy      suspended retiring vacating killing released
                dedicated   busy   busy      .         busy      busy     .        .       .
                oldClaim    busy   busy      .         .         .        .        .       .
                noSample    .      .         .         .         .        .        .       .
                noStart     =      =         .         busy      busy     .        .       .
                suspend     busy   busy      suspended .         busy     .        .       .
                preempt     =      =         vacating  vacating  busy     .        .       .
                retire      busy   busy      retiring  =         .        .        .       .
                wantSuspend busy   busy      .         vacating  busy     .        .       .
                noVacate    =      =         killing   killing   busy     .        .       .
                kill        busy   busy      .         busy      busy     killing  .       .
                undefined   busy   busy      .         .         busy     .        .       .
                ownerHere   owner  .         .         .         .        .        .       owner
                ownerAway   .      unclaimed .         .         .        .        .       .
                drained     .      .         vacating  vacating  vacating .        .       .
                release     .      .         unclaimed unclaimed unclaimed owner   owner   .
                oldRelease  .      .         .         .         .        .        .       .
                """);
    }

    @Test
    void aHostThatMissedTheReleaseIsToldAgain() {
        assertThat(after(BUSY, RELEASE).decide(claim(5), NOON).mail())
                .containsExactly(new Mail(Address.host("h"), new LedgerCommand.Reclaim(1, 5, null)));
    }

    @Test
    void aHigherClaimImpliesTheReleaseOfTheLast() {
        assertThat(BUSY.decide(claim(6), NOON).events())
                .extracting(event -> event.getClass().getSimpleName())
                .containsExactly("Released", "Claimed");
    }

    @Test
    void aRefusalSaysWhyAndGivesTheGrantBack() {
        assertThat(UNUSED.decide(under("START=Owner == \"bob\""), NOON).mail())
                .containsExactly(
                        new Mail(
                                Address.SCHEDULER,
                                new SchedulerCommand.Refused(
                                        grant(5), "START is false: Owner == \"bob\", with TARGET.Owner = \"ann\"")),
                        new Mail(Address.host("h"), new LedgerCommand.Reclaim(1, 5, null)));
    }

    @Test
    void timeSpentSuspendedDoesNotCountTowardRetirement() {
        long noon = NOON.getEpochSecond();
        Command preemption = under(
                "PREEMPT=true",
                "MaxJobRetirementTime=60",
                "MachineMaxVacateTime=undefined",
                "SUSPEND=CurrentTime >= " + (noon + 10) + " && CurrentTime < " + (noon + 110));
        State state = at(10, at(0, BUSY, preemption), preemption);
        assertThat(phase(state)).isEqualTo(Phase.SUSPENDED);
        state = at(110, state, preemption);
        assertThat(phase(at(159, state, preemption))).isEqualTo(Phase.RETIRING);
        state = at(160, state, preemption);
        assertThat(phase(state)).isEqualTo(Phase.VACATING);
        assertThat(phase(at(759, state, preemption))).isEqualTo(Phase.VACATING);
        assertThat(phase(at(760, state, preemption))).isEqualTo(Phase.KILLING);
    }

    @Test
    void theDesktopPresetYieldsToItsOwnerAndThenEvicts() {
        Policy desktop = PolicyReader.read(new PolicySpec("desktop", null));
        BiFunction<Long, Long, Command> seen = (keyboardIdle, cpuBusy) -> new SlotCommand.Claim(
                grant(5),
                desktop,
                new Conditions(
                        "h",
                        Given.ONE_CPU,
                        Given.ONE_CPU,
                        1,
                        0,
                        0,
                        1,
                        new OwnerActivity(cpuBusy > 0 ? 1 : 0, cpuBusy, cpuBusy > 0 ? 0 : 300, keyboardIdle, 0, 0)));
        assertThat(phase(at(0, UNUSED, seen.apply(900L, 0L)))).isEqualTo(Phase.UNCLAIMED);
        State busy = at(0, UNUSED, seen.apply(901L, 0L));
        assertThat(phase(at(1, busy, seen.apply(2000L, 118L)))).isEqualTo(Phase.BUSY);
        assertThat(phase(at(1, busy, seen.apply(2000L, 120L)))).isEqualTo(Phase.SUSPENDED);
        State suspended = at(10, busy, seen.apply(1L, 0L));
        assertThat(suspended.summary().reason())
                .isEqualTo("SUSPEND is true: KeyboardIdle < 60 || CpuBusyTime >= 2 * 60, with KeyboardIdle = 1");
        assertThat(phase(at(309, suspended, seen.apply(300L, 0L)))).isEqualTo(Phase.SUSPENDED);
        assertThat(phase(at(310, suspended, seen.apply(301L, 0L)))).isEqualTo(Phase.BUSY);
        assertThat(phase(at(611, suspended, seen.apply(5L, 0L)))).isEqualTo(Phase.VACATING);
    }

    private static State at(long seconds, State state, Command command) {
        return state.decide(command, NOON.plusSeconds(seconds)).applyTo(state);
    }

    private static Phase phase(State state) {
        return ((Slot) state).activity().phase();
    }
}
