package dev.drover.server.vm;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.api.vm.VmState;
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
public record VmPhase(
        VmState phase,
        @Nullable String reason,
        @JsonProperty("wish") WantedState wanted,
        int ticket,
        int attempts,
        int restarts,
        @Nullable Instant restartAt,
        long era) {
    private static final long NUMBERS_AN_ERA = 1_000_000;

    static VmPhase begun(boolean held) {
        return new VmPhase(held ? VmState.HELD : VmState.PENDING, null, WantedState.RUN, Ticket.FIRST, 0, 0, null, 0);
    }

    VmPhase in(VmState next, @Nullable String why) {
        return new VmPhase(next, why, wanted, ticket, attempts, restarts, null, era);
    }

    VmPhase wanting(WantedState asked) {
        return new VmPhase(phase, reason, asked, ticket, attempts, restarts, restartAt, era);
    }

    VmPhase withNewTicket() {
        return new VmPhase(phase, reason, wanted, ticket + 1, attempts, restarts, restartAt, era);
    }

    VmPhase given(Placement placement) {
        return new VmPhase(phase, reason, wanted, ticket, placement.number(), restarts, restartAt, era);
    }

    VmPhase restarting(int inARow, @Nullable Instant at) {
        return new VmPhase(phase, reason, wanted, ticket, attempts, inARow, at, era);
    }

    VmPhase inEra(long epoch) {
        return new VmPhase(phase, reason, wanted, ticket, attempts, restarts, restartAt, epoch);
    }

    /** Above every operation's number, and every pause's serial, from before the restore. */
    long floor() {
        return era * NUMBERS_AN_ERA;
    }

    VmPhase queuedAgain() {
        return in(VmState.PENDING, null).wanting(WantedState.RUN).withNewTicket();
    }

    boolean isAtRest() {
        return phase == VmState.STOPPED || phase == VmState.FAILED;
    }

    boolean isBeingDeleted() {
        return wanted.goal() == WantedState.Goal.DELETE;
    }
}
