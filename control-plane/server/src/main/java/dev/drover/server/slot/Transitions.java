package dev.drover.server.slot;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.host.Setting;
import dev.drover.server.policy.PolicyEvaluation;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** How the owner's policy moves a claimed slot, one step at each hearing. */
final class Transitions {
    private final SlotActivity standing;
    private final SlotClaim tenant;
    private final PolicyEvaluation hearing;
    private final Instant now;

    Transitions(SlotActivity standing, SlotClaim tenant, PolicyEvaluation hearing, Instant now) {
        this.standing = standing;
        this.tenant = tenant;
        this.hearing = hearing;
        this.now = now;
    }

    Optional<SlotEvent> next() {
        return switch (standing.phase()) {
            case BUSY -> preempted().or(this::suspended);
            case RETIRING -> retired().or(this::suspended);
            case SUSPENDED -> (tenant.condemned() == null ? preempted() : retired()).or(this::continued);
            case VACATING -> fired(Setting.KILL).or(this::outOfGrace).map(why -> new SlotEvent.Killing(why, now));
            case KILLING, OWNER, UNCLAIMED -> Optional.empty();
        };
    }

    private Optional<SlotEvent> suspended() {
        return hearing.ask(Setting.WANT_SUSPEND).holds()
                ? fired(Setting.SUSPEND).map(why -> new SlotEvent.Suspended(why, now))
                : Optional.empty();
    }

    /** Not while it would only be suspended again. */
    private Optional<SlotEvent> continued() {
        return fired(Setting.CONTINUE)
                .filter(why -> suspended().isEmpty())
                .map(why -> new SlotEvent.Continued(why, now));
    }

    /** A policy that sets WANT_SUSPEND means it as HTCondor does: while it holds, running work is never preempted. */
    private Optional<SlotEvent> preempted() {
        if (standing.phase() == Phase.BUSY
                && hearing.policy().sets(Setting.WANT_SUSPEND)
                && hearing.ask(Setting.WANT_SUSPEND).holds()) {
            return Optional.empty();
        }
        return fired(Setting.PREEMPT)
                .map(why -> retirementIsUp() ? evicted(why) : new SlotEvent.Retiring(why, hearing.policy(), now));
    }

    private Optional<SlotEvent> retired() {
        SlotClaim.Sentence sentence = requireNonNull(tenant.condemned());
        if (!sentence.policy().equals(hearing.policy())) {
            return Optional.of(new SlotEvent.Reprieved("the policy has changed, so PREEMPT is asked afresh", now));
        }
        return retirementIsUp()
                ? Optional.of(evicted(sentence.why() + "; and its retirement is up, as "
                        + hearing.ask(Setting.RETIREMENT_SECONDS).words()))
                : Optional.empty();
    }

    private boolean retirementIsUp() {
        Duration ran = Duration.between(tenant.claimedAt(), now)
                .minusMillis(tenant.suspendedMillis())
                .minus(standing.phase() == Phase.SUSPENDED ? standing.age(now) : Duration.ZERO);
        return Math.max(0, ran.toSeconds()) >= hearing.seconds(Setting.RETIREMENT_SECONDS);
    }

    private SlotEvent evicted(String why) {
        PolicyEvaluation.Finding gently = hearing.ask(Setting.WANT_VACATE);
        return gently.holds()
                ? new SlotEvent.Vacating(hearing.seconds(Setting.VACATE_SECONDS), why, now)
                : new SlotEvent.Killing(why + "; and " + gently.words(), now);
    }

    /** The agent holds this deadline too, so it is kept without the control plane. */
    private Optional<String> outOfGrace() {
        long grace = tenant.directive().graceSeconds();
        return standing.age(now).toSeconds() >= grace
                ? Optional.of(Setting.VACATE_SECONDS + " has passed: " + grace + " s")
                : Optional.empty();
    }

    private Optional<String> fired(Setting setting) {
        return Optional.of(hearing.ask(setting))
                .filter(PolicyEvaluation.Finding::holds)
                .map(PolicyEvaluation.Finding::words);
    }
}
