package dev.drover.server.slot;

import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The workload that has claimed a slot.
 *
 * @param suspendedMillis the spells of suspension that are over, which do not count toward its retirement
 * @param condemned why it is to be preempted once its retirement is up, if PREEMPT has fired
 */
public record Tenant(
        Grant grant,
        Instant claimedAt,
        Directive directive,
        long suspendedMillis,
        @Nullable String condemned) {

    Tenant told(Directive.Action action, long graceSeconds, String why) {
        return new Tenant(grant, claimedAt, directive.next(action, graceSeconds, why), suspendedMillis, condemned);
    }

    Tenant condemnedFor(String why) {
        return new Tenant(grant, claimedAt, directive, suspendedMillis, why);
    }

    Tenant suspendedFor(Duration spell) {
        return new Tenant(grant, claimedAt, directive, suspendedMillis + spell.toMillis(), condemned);
    }
}
