package dev.drover.server.lockspace;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.Holding;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.MembershipState;
import dev.drover.server.Given;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Membership;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HostLockspaceTest {
    private static final Command JOIN =
            new MembershipCommand.Join("h", "san", new HostLockspace.Terms(new LeaseArea("/san/ids", 0), 1, 10, 60));
    private static final Command LEAVE = new MembershipCommand.Leave(false);
    private static final Command DEAD = new MembershipCommand.SeenDead(4, false);
    private static final Holding HELD = new Holding("san/db", false, Workload.job("7"), 1);
    private static final State JOINING = after(new Absent(), JOIN);
    private static final State JOINED = after(JOINING, heard(10, 1, MembershipState.JOINED, false));
    private static final State HOLDING = after(JOINING, heard(10, 1, MembershipState.JOINED, false, HELD));

    private static Command heard(long stamp, long serial, MembershipState state, boolean watchdog, Holding... held) {
        return new MembershipCommand.Heard(
                stamp, new LockspaceNews.Standing("san", serial, state, 4, null, watchdog, List.of(held)));
    }

    private static Membership.Standing standing(State state) {
        return ((HostLockspace) state).membership().standing();
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, Command> commands = Map.ofEntries(
                entry("join", JOIN),
                entry("leave", LEAVE),
                entry("force", new MembershipCommand.Leave(true)),
                entry("joined", heard(20, 1, MembershipState.JOINED, false)),
                entry("failed", heard(20, 1, MembershipState.FAILED, false)),
                entry("overtaken", heard(5, 1, MembershipState.FAILED, false)),
                entry("left", heard(20, 2, MembershipState.LEFT, false)),
                entry("stays", heard(20, 2, MembershipState.JOINED, false, HELD)),
                entry("dead", DEAD),
                entry("deadBefore", new MembershipCommand.SeenDead(3, true)));
        Given.covers(commands, Set.of(), MembershipCommand.class);
        Given.table(
                Map.of(
                        "joining",
                        JOINING,
                        "joined",
                        JOINED,
                        "holding",
                        HOLDING,
                        "leaving",
                        after(JOINED, LEAVE),
                        "left",
                        after(JOINED, LEAVE, heard(11, 2, MembershipState.LEFT, false)),
                        "failed",
                        after(JOINED, DEAD)),
                commands,
                """
                -          joining joined  holding leaving left    failed
                join       .       .       .       joining joining joining
                leave      leaving leaving no      .       .       leaving
                force      leaving leaving leaving =       .       leaving
                joined     joined  .       =       .       .       joined
                failed     failed  failed  failed  .       .       =
                overtaken  failed  .       .       .       .       .
                left       left    left    left    left    .       left
                stays      joined  =       =       joined  joined  joined
                dead       .       failed  failed  .       .       .
                deadBefore .       .       .       .       .       .
                """);
    }

    @Test
    void aLeaveNamesTheHolders() {
        assertThat(HOLDING.decide(LEAVE, NOON).refusal().cause())
                .isEqualTo("h cannot leave san, as job/7 holds san/db.");
    }

    @Test
    void aDeadHostForfeitsItsWorkOnlyWithAWatchdogOrTheOperatorsLeave() {
        assertThat(standing(HOLDING)).isEqualTo(Membership.Standing.IN);
        assertThat(standing(after(HOLDING, DEAD))).isEqualTo(Membership.Standing.BETWEEN);
        assertThat(standing(after(HOLDING, DEAD, new MembershipCommand.SeenDead(4, true))))
                .isEqualTo(Membership.Standing.FORFEIT);
        assertThat(standing(after(JOINING, heard(10, 1, MembershipState.JOINED, true, HELD), DEAD)))
                .isEqualTo(Membership.Standing.FORFEIT);
    }

    @Test
    void aHostThatMissedItsLeaveIsToldAgain() {
        State left = after(JOINED, LEAVE, heard(11, 2, MembershipState.LEFT, false));
        assertThat(left.decide(heard(20, 1, MembershipState.JOINING, false), NOON)
                        .mail())
                .containsExactly(LinkCommand.order("h", new LockspaceOrder.Leave("san", 2, false)));
    }
}
