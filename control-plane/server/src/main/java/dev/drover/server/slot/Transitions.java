package dev.drover.server.slot;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.host.Setting;
import dev.drover.server.policy.PolicyEvaluation;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** How the owner's policy moves a claimed slot, one step at each evaluation. */
final class Transitions {
    private final SlotActivity activity;
    private final SlotClaim slotClaim;
    private final PolicyEvaluation evaluation;
    private final Instant now;

    Transitions(SlotActivity activity, SlotClaim slotClaim, PolicyEvaluation evaluation, Instant now) {
        this.activity = activity;
        this.slotClaim = slotClaim;
        this.evaluation = evaluation;
        this.now = now;
    }

    Optional<SlotEvent> next() {
        return switch (activity.phase()) {
            case BUSY -> preempted().or(this::suspended);
            case RETIRING -> retired().or(this::suspended);
            case SUSPENDED -> (slotClaim.preemption() == null ? preempted() : retired()).or(this::continued);
            case VACATING -> fired(Setting.KILL).or(this::outOfGrace).map(why -> new SlotEvent.Killing(why, now));
            case KILLING, OWNER, UNCLAIMED -> Optional.empty();
        };
    }

    private Optional<SlotEvent> suspended() {
        return evaluation.holds(Setting.WANT_SUSPEND)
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
        if (activity.phase() == Phase.BUSY
                && evaluation.policy().sets(Setting.WANT_SUSPEND)
                && evaluation.holds(Setting.WANT_SUSPEND)) {
            return Optional.empty();
        }
        return fired(Setting.PREEMPT)
                .map(why -> retirementIsUp() ? evicted(why) : new SlotEvent.Retiring(why, evaluation.policy(), now));
    }

    private Optional<SlotEvent> retired() {
        SlotClaim.Preemption preemption = requireNonNull(slotClaim.preemption());
        if (!preemption.policy().equals(evaluation.policy())) {
            return Optional.of(new SlotEvent.Reprieved("the policy has changed, so PREEMPT is asked afresh", now));
        }
        return retirementIsUp()
                ? Optional.of(evicted(preemption.why() + "; and its retirement is up, as "
                        + evaluation.ask(Setting.RETIREMENT_SECONDS).words()))
                : Optional.empty();
    }

    private boolean retirementIsUp() {
        Duration ran = Duration.between(slotClaim.claimedAt(), now)
                .minusMillis(slotClaim.suspendedMillis())
                .minus(activity.phase() == Phase.SUSPENDED ? activity.age(now) : Duration.ZERO);
        return Math.max(0, ran.toSeconds()) >= evaluation.seconds(Setting.RETIREMENT_SECONDS);
    }

    private SlotEvent evicted(String why) {
        PolicyEvaluation.Finding gently = evaluation.ask(Setting.WANT_VACATE);
        return gently.holds()
                ? new SlotEvent.Vacating(evaluation.seconds(Setting.VACATE_SECONDS), why, now)
                : new SlotEvent.Killing(why + "; and " + gently.words(), now);
    }

    /** The agent holds this deadline too, so it is kept without the control plane. */
    private Optional<String> outOfGrace() {
        long grace = slotClaim.directive().graceSeconds();
        return activity.age(now).toSeconds() >= grace
                ? Optional.of(Setting.VACATE_SECONDS + " has passed: " + grace + " s")
                : Optional.empty();
    }

    private Optional<String> fired(Setting setting) {
        return evaluation.holds(setting) ? Optional.of(evaluation.ask(setting).words()) : Optional.empty();
    }
}
