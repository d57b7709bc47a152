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
 */
public record Life(VmState phase, @Nullable String reason, Wish wish, int ticket, int attempts, int restarts, @Nullable Instant restartAt) {
    static Life begun(boolean held) { return new Life(held ? VmState.HELD : VmState.PENDING, null, Wish.RUN, Ticket.FIRST, 0, 0, null); }

    Life in(VmState next, @Nullable String why) { return new Life(next, why, wish, ticket, attempts, restarts, null); }

    Life wishing(Wish asked) { return new Life(phase, reason, asked, ticket, attempts, restarts, restartAt); }

    Life withNewTicket() { return new Life(phase, reason, wish, ticket + 1, attempts, restarts, restartAt); }

    Life given(Placement placement) { return new Life(phase, reason, wish, ticket, placement.number(), restarts, restartAt); }

    Life restarting(int inARow, @Nullable Instant at) { return new Life(phase, reason, wish, ticket, attempts, inARow, at); }

    Life queuedAgain() { return in(VmState.PENDING, null).wishing(Wish.RUN).withNewTicket(); }

    boolean isAtRest() { return phase == VmState.STOPPED || phase == VmState.FAILED; }

    boolean isDoomed() { return wish.goal() == Wish.Goal.DELETE; }
}