package dev.drover.server.slot;

import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.policy.Policy;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The workload that has claimed a slot.
 *
 * @param suspendedMillis the spells of suspension that are over, which do not count toward its retirement
 * @param condemned PREEMPT has fired, so it goes once its retirement is up
 */
public record SlotClaim(
        Grant grant,
        Instant claimedAt,
        Directive directive,
        long suspendedMillis,
        @Nullable Sentence condemned) {

    /** It stands only for as long as the policy that passed it. */
    public record Sentence(String why, Policy policy) {}

    static SlotClaim of(Grant grant, Instant claimedAt) {
        return new SlotClaim(grant, claimedAt, Directive.NONE, 0, null);
    }

    SlotClaim told(Directive.Action action, long graceSeconds, String why) {
        return new SlotClaim(grant, claimedAt, directive.next(action, graceSeconds, why), suspendedMillis, condemned);
    }

    SlotClaim under(@Nullable Sentence sentence) {
        return new SlotClaim(grant, claimedAt, directive, suspendedMillis, sentence);
    }

    SlotClaim suspendedFor(Duration spell) {
        return new SlotClaim(grant, claimedAt, directive, suspendedMillis + spell.toMillis(), condemned);
    }
}
