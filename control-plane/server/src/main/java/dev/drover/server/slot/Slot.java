package dev.drover.server.slot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.protocol.Load;
import dev.drover.protocol.Resources;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.api.host.Setting;
import dev.drover.protocol.api.host.SlotView;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.policy.Attributes;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.PolicyEvaluation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A slot: its claim, and where the owner's policy has brought it. Every slot exists from the start, unclaimed. It keeps
 * neither the policy nor the load, which come with its host's commands.
 */
public record Slot(
        String host,
        int number,
        long lastClaim,
        @JsonProperty("standing") SlotActivity activity,
        @JsonProperty("tenant") @Nullable SlotClaim slotClaim)
        implements State, SlotCommand.Receiver {

    private static final long VACATE_GRACE_SECONDS = 30;

    public static Slot unused(String id) {
        int slash = id.lastIndexOf('/');
        return new Slot(
                id.substring(0, slash), Integer.parseInt(id.substring(slash + 1)), 0, SlotActivity.UNUSED, null);
    }

    @Override
    public Decision checkOwner(SlotCommand.CheckOwner checkOwner, Instant now) {
        if (slotClaim != null) {
            // Either this is late, or the release was lost.
            return Decision.send(recheck());
        }
        return canEvaluate(checkOwner.policy(), checkOwner.conditions())
                ? lookForOwner(checkOwner, now)
                : Decision.NOTHING;
    }

    @Override
    public Decision vacate(SlotCommand.Vacate vacate, Instant now) {
        return slotClaim != null
                        && slotClaim.grant().claim() == vacate.claim()
                        && !slotClaim.directive().evicts()
                ? Decision.record(new SlotEvent.Vacating(VACATE_GRACE_SECONDS, vacate.why(), now))
                : Decision.NOTHING;
    }

    @Override
    public Decision claim(SlotCommand.Claim claim, Instant now) {
        Grant grant = claim.grant();
        boolean current = slotClaim != null && slotClaim.grant().equals(grant);
        if (!current && grant.claim() <= lastClaim) {
            return Decision.send(grant.giveBack());
        }
        if (!current && slotClaim != null) {
            Decision released = release(new SlotCommand.Release(lastClaim), now);
            return released.and(released.applyTo(this).decide(claim, now));
        }
        // One with conditions comes at each sample, and is no sign that anything was lost.
        Decision offered = slotClaim != null && claim.conditions() == null ? Decision.send(offer()) : Decision.NOTHING;
        if (!canEvaluate(claim.policy(), claim.conditions())) {
            return offered;
        }
        return slotClaim == null ? admit(claim, now) : offered.and(moves(claim, now));
    }

    /** No sample will bring a dedicated slot's next step, so it takes them all at once. */
    private Decision moves(SlotCommand.Claim claim, Instant now) {
        return move(claim, now)
                .map(step -> Decision.record(step)
                        .and(claim.policy().isDedicated() ? step.evolve(this).moves(claim, now) : Decision.NOTHING))
                .orElse(Decision.NOTHING);
    }

    private Mail recheck() {
        return new Mail(Address.host(host), new LedgerCommand.Recheck(number, lastClaim));
    }

    private Mail offer() {
        return new Mail(
                held().grant().ticket().holder(), new WorkloadCommand.Offer(held().grant(), held().directive()));
    }

    private Optional<SlotEvent> move(SlotCommand.Claim claim, Instant now) {
        PlacementRequest shape = claim.grant().shape();
        Conditions own =
                requireNonNullElse(claim.conditions(), Conditions.QUIET).holding(shape.needs());
        return new Transitions(activity, held(), evaluate(claim.policy(), own, shape.attributes(), now), now).next();
    }

    /** The scheduler knows only whether the owner was there a moment ago, so the last word is here. */
    private Decision admit(SlotCommand.Claim claim, Instant now) {
        Grant grant = claim.grant();
        PolicyEvaluation.Finding start = evaluate(
                        claim.policy(), claim.conditions(), grant.shape().attributes(), now)
                .ask(Setting.START);
        PolicyEvaluation.Finding owner =
                evaluate(claim.policy(), claim.conditions(), null, now).ask(Setting.IS_OWNER);
        SlotEvent claimed = new SlotEvent.Claimed(grant, grant.ticket().workload() + ", as " + start.words(), now);
        // Work that would be evicted at once is not started, or one key press could fail the whole queue.
        Optional<String> objection = !start.holds() || owner.holds()
                ? Optional.of((start.holds() ? owner : start).words())
                : claimed.evolve(this)
                        .move(claim, now)
                        .filter(next -> next.evolve(claimed.evolve(this))
                                .held()
                                .directive()
                                .evicts())
                        .map(Event::why);
        return objection
                .map(why -> Decision.record(new SlotEvent.Refused(
                                grant.claim(), grant.ticket().workload() + ", as " + why, now))
                        .andSend(
                                new Mail(Address.SCHEDULER, new SchedulerCommand.Refused(grant, why)),
                                grant.giveBack()))
                .orElseGet(() ->
                        Decision.record(claimed).andSend(claimed.evolve(this).offer()));
    }

    private Decision lookForOwner(SlotCommand.CheckOwner checkOwner, Instant now) {
        PolicyEvaluation.Finding owner = evaluate(checkOwner.policy(), checkOwner.conditions(), null, now)
                .ask(Setting.IS_OWNER);
        Decision decision = Decision.NOTHING;
        if (owner.holds() != (activity.phase() == Phase.OWNER)) {
            decision = Decision.record(
                    owner.holds()
                            ? new SlotEvent.OwnerArrived(owner.words(), now)
                            : new SlotEvent.OwnerLeft(owner.words(), now));
        }
        return owner.holds() == checkOwner.ownerPresent()
                ? decision
                : decision.andSend(
                        new Mail(Address.host(host), new LedgerCommand.OwnerIs(number, owner.holds(), owner.words())));
    }

    /** A late release must not evict a newer claim. */
    @Override
    public Decision release(SlotCommand.Release release, Instant now) {
        long claim = release.claim();
        return slotClaim != null && slotClaim.grant().claim() == claim
                ? Decision.record(new SlotEvent.Released(claim, now))
                : Decision.NOTHING;
    }

    /** With no sample, a policy that looks at the host decides nothing. */
    private static boolean canEvaluate(Policy policy, @Nullable Conditions conditions) {
        return conditions != null || policy.isDedicated();
    }

    private PolicyEvaluation evaluate(
            Policy policy, @Nullable Conditions conditions, Attributes.@Nullable OfWork work, Instant now) {
        Attributes.OfSlot own = new Attributes.OfSlot(
                number,
                activity.phase().state,
                activity.phase().activity,
                requireNonNullElse(activity.stateSince(), now),
                requireNonNullElse(activity.since(), now),
                slotClaim == null ? null : slotClaim.claimedAt());
        return new PolicyEvaluation(policy, own, requireNonNullElse(conditions, Conditions.QUIET), work, now);
    }

    @Override
    public Slot evolve(Event event) {
        return ((SlotEvent) event).evolve(this);
    }

    Slot moved(Phase phase, Event cause, @Nullable SlotClaim next) {
        return moved(phase, cause.at(), cause.why(), next);
    }

    Slot moved(Phase phase, Instant at, @Nullable String why, @Nullable SlotClaim next) {
        return new Slot(host, number, lastClaim, activity.then(phase, at, why), next);
    }

    Slot with(SlotClaim next) {
        return new Slot(host, number, lastClaim, activity, next);
    }

    Slot past(long claim) {
        return new Slot(host, number, claim, activity, slotClaim);
    }

    SlotClaim held() {
        return requireNonNull(slotClaim);
    }

    @Override
    public List<PendingMessage> pending() {
        List<PendingMessage> pending = new ArrayList<>();
        if (slotClaim != null && slotClaim.directive().serial() > 0) {
            // Not through its array, whose receipt would say nothing of the member.
            pending.add(PendingMessage.untilReceived(
                    new Mail(Address.of(slotClaim.grant().ticket().workload()), offer().command())));
        }
        if (slotClaim != null && activity.phase() != Phase.BUSY) {
            pending.add(PendingMessage.untilDone(recheck()));
        }
        return pending;
    }

    @Override
    public Summary summary() {
        return new Summary(
                "slot",
                Address.slot(host, number).id(),
                null,
                activity.phase().state.toLowerCase(Locale.ROOT),
                host,
                activity.why());
    }

    /** As it is once it has heard that it is free. A dedicated slot is told nothing more until its next claim. */
    public Slot freed() {
        return activity.phase() == Phase.UNCLAIMED
                ? this
                : new Slot(
                        host,
                        number,
                        lastClaim,
                        new SlotActivity(Phase.UNCLAIMED, activity.stateSince(), activity.since(), null),
                        null);
    }

    /**
     * Joins the slot with what its host last sampled.
     *
     * @param remainder what it stands for while it is free
     * @param samples given for one slot alone, which then also lists its processes
     */
    public SlotView view(
            Resources remainder,
            LoadSample.@Nullable SlotUse use,
            @Nullable List<SlotView.Sample> samples,
            Instant observedAt,
            @Nullable String staleReason) {
        Load load = use == null ? Load.NONE : use.load();
        return new SlotView(
                summary().id(),
                host,
                summary().status(),
                activity.phase().activity.toLowerCase(Locale.ROOT),
                activity.why(),
                activity.since(),
                slotClaim == null ? null : slotClaim.grant().ticket().workload(),
                slotClaim == null ? remainder : slotClaim.grant().shape().needs(),
                load.now(),
                load.oneMinute(),
                use == null ? null : use.cpuSeconds(),
                use == null ? null : use.memoryBytes(),
                use == null ? null : use.maxMemoryBytes(),
                use == null ? null : use.processCount(),
                use == null ? null : use.unkillable(),
                samples == null ? null : use == null ? List.of() : use.processes(),
                samples,
                observedAt,
                staleReason);
    }
}
