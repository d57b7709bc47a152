package dev.drover.server.slot;

import com.fasterxml.jackson.annotation.JsonProperty;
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
 * @param preemption PREEMPT has fired, so it goes once its retirement is up
 */
public record SlotClaim(
        Grant grant,
        Instant claimedAt,
        Directive directive,
        long suspendedMillis,
        @JsonProperty("condemned") @Nullable Preemption preemption) {

    /** It stands only for as long as the policy that passed it. */
    public record Preemption(String why, Policy policy) {}

    static SlotClaim of(Grant grant, Instant claimedAt) {
        return new SlotClaim(grant, claimedAt, Directive.NONE, 0, null);
    }

    SlotClaim told(Directive.Action action, long graceSeconds, String why) {
        return new SlotClaim(grant, claimedAt, directive.next(action, graceSeconds, why), suspendedMillis, preemption);
    }

    SlotClaim under(@Nullable Preemption preemption) {
        return new SlotClaim(grant, claimedAt, directive, suspendedMillis, preemption);
    }

    SlotClaim suspendedFor(Duration spell) {
        return new SlotClaim(grant, claimedAt, directive, suspendedMillis + spell.toMillis(), preemption);
    }
}
