package dev.drover.server.host;

import dev.drover.protocol.Durations;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * When a host goes to sleep, and whether it is being woken.
 *
 * @param busyAt when it last connected, ended work or was left by its owner
 * @param wakeBy while it is being woken, when that is given up
 */
public record Power(Instant busyAt, @Nullable Instant wakeBy) {
    private static final Duration LONGEST_WAKING = Duration.ofMinutes(10);

    Decision atAlarm(Host host, Instant now) {
        if (Deadlines.hasPassed(wakeBy, now)) {
            return Decision.record(
                    new HostEvent.WakingFailed("it did not wake within " + Durations.format(LONGEST_WAKING), now));
        }
        return Deadlines.hasPassed(sleepAt(host), now)
                ? Decision.record(new HostEvent.FellAsleep(now))
                : Decision.NOTHING;
    }

    /** One that is down may only be powered off, so an operator can try that too. */
    Decision wakeUp(Host host, String why, Instant now) {
        return wakeBy != null
                        || host.liveness().state() == HostState.UP
                        || host.service().isRemoved()
                ? Decision.NOTHING
                : Decision.record(new HostEvent.Waking(why, now.plus(LONGEST_WAKING), now));
    }

    @Nullable
    Instant alarm(Host host) {
        return wakeBy != null ? wakeBy : sleepAt(host);
    }

    /** A host that is drained or in its owner's use has someone working on it, and one in a lockspace must renew. */
    private @Nullable Instant sleepAt(Host host) {
        Long after = host.facts().power().sleepAfterSeconds();
        return after != null
                        && host.ledger().isEmpty()
                        && host.ledger().isHeard()
                        && host.memberships().any().isEmpty()
                        && host.capacity().open()
                ? busyAt.plusSeconds(after)
                : null;
    }

    Power busy(Instant at) {
        return new Power(at, wakeBy);
    }

    Power wakingUntil(@Nullable Instant deadline) {
        return new Power(busyAt, deadline);
    }
}
