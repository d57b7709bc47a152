package dev.drover.server.vm;

import dev.drover.protocol.api.VmState;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.Ticket;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where a VM stands in its lifecycle.
 *
 * @param phase never suspended or migrating, which are ways of running
 * @param ticket that of its latest stay in the queue, for a boot or a migration
 * @param attempts the highest that any host has been given
 * @param restarts how often in a row its restart policy has acted; {@code restartAt} is when it next will
 * @param era the cluster's last restore from a backup, since which its host may have seen numbers that it does not know of
 */
public record Life(
        VmState phase,
        @Nullable String reason,
        Wish wish,
        int ticket,
        int attempts,
        int restarts,
        @Nullable Instant restartAt,
        long era) {
    private static final long NUMBERS_AN_ERA = 1_000_000;

    static Life begun(boolean held) {
        return new Life(held ? VmState.HELD : VmState.PENDING, null, Wish.RUN, Ticket.FIRST, 0, 0, null, 0);
    }

    Life in(VmState next, @Nullable String why) {
        return new Life(next, why, wish, ticket, attempts, restarts, null, era);
    }

    Life wishing(Wish asked) {
        return new Life(phase, reason, asked, ticket, attempts, restarts, restartAt, era);
    }

    Life withNewTicket() {
        return new Life(phase, reason, wish, ticket + 1, attempts, restarts, restartAt, era);
    }

    Life given(Placement placement) {
        return new Life(phase, reason, wish, ticket, placement.number(), restarts, restartAt, era);
    }

    Life restarting(int inARow, @Nullable Instant at) {
        return new Life(phase, reason, wish, ticket, attempts, inARow, at, era);
    }

    Life inEra(long epoch) {
        return new Life(phase, reason, wish, ticket, attempts, restarts, restartAt, epoch);
    }

    /** Above every operation's number, and every pause's serial, from before the restore. */
    long floor() {
        return era * NUMBERS_AN_ERA;
    }

    Life queuedAgain() {
        return in(VmState.PENDING, null).wishing(Wish.RUN).withNewTicket();
    }

    boolean isAtRest() {
        return phase == VmState.STOPPED || phase == VmState.FAILED;
    }

    boolean isDoomed() {
        return wish.goal() == Wish.Goal.DELETE;
    }
}
