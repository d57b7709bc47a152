package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.account.AccountUse;
import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.policy.assignment.Policies;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The scheduler's memory. It notes what it is told, and then turns all of that into proposals, by the policy of {@link Pass}. All that it
 * knows may be stale, since the host and the workload each have the last word. Times are milliseconds of the epoch.
 */
public final class Planner implements SchedulerCommand.Receiver {
    /** Requirements can come true in ways that nothing announces, so each look gives a few parked shapes another try. */
    private static final int UNPARKED_AT_EACH_LOOK = 20;

    public static final int MOST_WAITING = 500_000;

    /** With more, what is said of why a shape waits may be a second old, or reads would keep the scheduler from placing. */
    private static final int HOSTS_JUDGED_AFRESH = 100;

    private static final int MOST_VERDICTS_KEPT = 200;
    private static final long BETWEEN_EVACUATIONS_MILLIS = 10_000;
    private static final int POLICIES_SENT_AT_ONCE = 1000;

    private final Demands wanted = new Demands();

    /** The shape of each demand since the last plan. */
    private final List<PlacementRequest> newcomers = new ArrayList<>();

    private final Map<PlacementRequest, List<WaitReason.Verdict>> verdicts = new HashMap<>();
    private final Backlog backlog = new Backlog();
    private final HostCapacities capacities = new HostCapacities();
    private final Proposals proposals = new Proposals(capacities);
    final PlannedStarts plannedStarts = new PlannedStarts();
    private SchedulerCommand.PauseChanged pause = SchedulerPause.UNTOUCHED.position();
    private SchedulingRules rules = SchedulingRules.UNTOUCHED;
    private boolean begun;

    /** Something has happened that may let work in which was waiting already. */
    private boolean needsFullPass;

    private long evacuateAtMillis;
    private long policyRevision;
    private boolean policiesInDoubt;

    /** Usage from before it began, which counts toward the fair share as far as it has not decayed. */
    public void remember(Payer payer, Amount seconds, long atMillis, long nowMillis) {
        capacities.limits.fairShare.remember(payer, seconds, atMillis, nowMillis);
    }

    /** The same for budgets. */
    public void rememberSpent(String account, YearMonth month, Amount seconds, long nowMillis) {
        capacities.limits.fairShare.rememberSpent(account, month, seconds, nowMillis);
    }

    /** While they are not, work that has a budget to keep within waits. */
    public void budgetsKnown(boolean known) {
        capacities.limits.budgetsKnown(known);
        needsFullPass = true;
    }

    /** Beyond this, usage has decayed to under a hundredth. */
    public long memoryDays() {
        return 7 * Duration.ofMillis(rules.halfLifeMillis()).plusDays(1).toDays();
    }

    /** Nothing is proposed until the caller has told it all that the catalog knew, and then calls this. */
    public void begin() {
        begun = true;
        needsFullPass = true;
    }

    public void note(SchedulerCommand command, long nowMillis) {
        command.deliverTo(this, nowMillis);
    }

    @Override
    public void withdraw(SchedulerCommand.Withdraw withdraw, long nowMillis) {
        withdraw(withdraw.ticket(), nowMillis);
    }

    @Override
    public void capacityChanged(SchedulerCommand.CapacityChanged changed, long nowMillis) {
        update(changed.capacity(), nowMillis);
    }

    @Override
    public void answer(SchedulerCommand.Answer answer, long nowMillis) {
        update(answer.capacity(), nowMillis);
        answered(answer.ticket(), answer.capacity().host(), answer.granted(), nowMillis);
    }

    @Override
    public void switched(SchedulerCommand.PauseChanged switched, long nowMillis) {
        if (switched.revision() > pause.revision()) {
            pause = switched;
            needsFullPass = true;
        }
    }

    @Override
    public void ruled(SchedulerCommand.RulesChanged ruled, long nowMillis) {
        if (ruled.rules().revision() > rules.revision()) {
            rules = ruled.rules();
            capacities.follow(rules, nowMillis);
            evacuateAtMillis = nowMillis;
            backlog.doubtParked();
            needsFullPass = true;
        }
    }

    @Override
    public void poolsChanged(SchedulerCommand.PoolsChanged changed, long nowMillis) {
        capacities.limits.pools.follow(changed);
        needsFullPass = true;
    }

    @Override
    public void policiesChanged(SchedulerCommand.PoliciesChanged changed, long nowMillis) {
        policyRevision = Math.max(policyRevision, changed.revision());
        policiesInDoubt = true;
    }

    /** For all that has been noted since the last plan. */
    public List<Mail> plan(long nowMillis) {
        List<Mail> mail = run(
                pass -> {
                    if (needsFullPass) {
                        pass.fill();
                    }
                    newcomers.forEach(pass::placeNewDemand);
                    return pass;
                },
                nowMillis);
        newcomers.clear();
        needsFullPass = proposals.isSaturated();
        return mail;
    }

    /** Each second: gives up on the proposals that have come to nothing, and reviews the planned starts. */
    public List<Mail> expire(long nowMillis) {
        verdicts.clear();
        proposals.expired(nowMillis).forEach(proposal -> abandon(proposal, nowMillis));
        capacities.refusals.age(nowMillis, shape -> !backlog.of(shape).isEmpty());
        backlog.unpark(UNPARKED_AT_EACH_LOOK);
        List<Mail> mail = new ArrayList<>(run(pass -> pass.review().fill(), nowMillis));
        needsFullPass |= proposals.isSaturated();
        mail.addAll(wanted.wakeOverBudget());
        mail.addAll(policiesToSend());
        if (isPlacing() && nowMillis >= evacuateAtMillis) {
            evacuateAtMillis = nowMillis + BETWEEN_EVACUATIONS_MILLIS;
            mail.addAll(capacities.reserved.evacuations(capacities));
        }
        return mail;
    }

    /** Asks for the policy of each host that has an older revision. */
    private List<Mail> policiesToSend() {
        List<Mail> mail = !policiesInDoubt
                ? List.of()
                : capacities.all().stream()
                        .filter(capacity -> capacity.policyRevision() < policyRevision)
                        .limit(POLICIES_SENT_AT_ONCE)
                        .map(capacity -> new Mail(
                                Address.POLICIES,
                                new Policies.Consult(
                                        capacity.host(), capacity.attributes().labels())))
                        .toList();
        policiesInDoubt = !mail.isEmpty();
        return mail;
    }

    /** Asks the sleeping hosts that the waiting work needs to wake. */
    public List<Mail> wakeUp(long nowMillis) {
        return isPlacing() && !capacities.sleepers().isEmpty()
                ? HostsToWake.wanted(
                        Stream.concat(
                                plannedStarts.all().stream().map(planned -> List.of(planned.demand())),
                                pass(nowMillis).line().first(HostsToWake.MOST_SHAPES).stream()
                                        .map(head -> backlog.of(head.shape()))),
                        capacities,
                        nowMillis)
                : List.of();
    }

    /** They may all have gone to a server that is no more, so they expire at the next look. */
    public void doubtProposals() {
        proposals.expireAll();
    }

    /** It still takes all that it is told. This is for the API, which then takes no more jobs from whoever has as many waiting as there is room left. */
    public boolean isFullFor(String owner) {
        return wanted.size() + wanted.sizeOf(owner) >= MOST_WAITING;
    }

    /** Some of the waiting work that no host could take, however long it waited. */
    public List<Workload> unplaceable(Workload nobody, int most) {
        return wanted.anyWith(shape -> !couldEverTake(nobody, shape), most);
    }

    public SchedulerView view() {
        int vms = wanted.byQueue().getOrDefault("", 0);
        return new SchedulerView(pause.paused(), wanted.size() - vms, vms);
    }

    public QueueTotals totals(long nowMillis) {
        return new QueueTotals(
                wanted.byQueue(), capacities.limits.runningByQueue(), capacities.limits.users(nowMillis));
    }

    /** Empty until it has read what was spent before it began. */
    public Map<String, AccountUse> accounts(long nowMillis) {
        return capacities.limits.accounts(nowMillis);
    }

    public Map<String, List<Workload>> inTheWayOfReservations(long nowMillis) {
        advance(nowMillis);
        return capacities.reserved.conflicts(capacities);
    }

    public boolean couldEverTake(Workload workload, PlacementRequest shape) {
        return !begun
                || (capacities.couldEverTake(shape)
                        && capacities.limits.couldEverAllow(new Ticket(workload, 0), shape));
    }

    /** The workload may be one that the scheduler has not heard of, such as an array's later member. */
    public WaitReason explain(Workload workload, PlacementRequest shape, long nowMillis) {
        advance(nowMillis);
        Demand demand = requireNonNullElse(
                wanted.of(workload), new Demand(new Ticket(workload, 0), shape, Instant.ofEpochMilli(nowMillis), 0));
        Function<PlacementRequest, List<WaitReason.Verdict>> judge =
                same -> WaitReason.verdicts(demand, capacities, plannedStarts, rules, nowMillis);
        boolean costly = capacities.all().size() > HOSTS_JUDGED_AFRESH
                && (verdicts.size() < MOST_VERDICTS_KEPT || verdicts.containsKey(shape));
        return new WaitReason(
                demand,
                pause.paused()
                        ? "the scheduler is paused"
                        : wanted.isOverBudget(workload)
                                ? "it waits behind its owner's other work with long requirements or ranks"
                                : null,
                capacities,
                plannedStarts,
                costly ? verdicts.computeIfAbsent(shape, judge) : judge.apply(shape),
                nowMillis);
    }

    public Forecast forecast(Workload workload, long nowMillis) {
        Forecast forecast =
                Forecast.of(wanted.of(workload), pass(nowMillis).line(), capacities, plannedStarts, nowMillis);
        // Nobody knows when it will be resumed.
        return isPlacing() ? forecast : new Forecast(forecast.placeInLine(), null);
    }

    @Override
    public void demand(Demand demand, long nowMillis) {
        if (wanted.has(demand.ticket())) {
            return;
        }
        withdraw(demand.ticket(), nowMillis);
        wanted.add(demand).filter(kept -> proposals.of(kept.ticket()).isEmpty()).ifPresent(kept -> {
            backlog.add(kept);
            if (isPlacing()) {
                newcomers.add(kept.shape());
            }
        });
    }

    /** A proposal that is not yet answered stays, because the host may still grant it. */
    private void withdraw(Ticket ticket, long nowMillis) {
        proposals.of(ticket).ifPresent(proposal -> {
            for (String host : proposal.hosts()) {
                needsFullPass |=
                        capacities.refusals.taken(host, proposal.demand().shape());
            }
        });
        wanted.remove(ticket).ifPresent(known -> {
            backlog.remove(known);
            capacities.limits.turns.end(known.ticket());
            proposals
                    .of(known.ticket())
                    .filter(proposal -> proposal.unanswered().isEmpty())
                    .ifPresent(proposal -> proposals.drop(proposal, nowMillis));
            needsFullPass |= plannedStarts.of(known.ticket()).isPresent();
            plannedStarts.remove(known.ticket());
        });
    }

    private void update(HostCapacity capacity, long nowMillis) {
        if (capacities.update(capacity, nowMillis)) {
            backlog.doubtParked();
        }
        capacities.newlyGranted(capacity).forEach(ticket -> answered(ticket, capacity.host(), true, nowMillis));
        policiesInDoubt |= capacity.policyRevision() < policyRevision;
        needsFullPass = true;
    }

    private void answered(Ticket ticket, String host, boolean granted, long nowMillis) {
        proposals
                .answered(ticket, host, nowMillis)
                .filter(proposal -> !granted
                        || (!isWanted(proposal.demand())
                                && proposal.unanswered().isEmpty()))
                .ifPresent(proposal -> abandon(proposal, nowMillis));
    }

    @Override
    public void refused(SchedulerCommand.Refused refused, long nowMillis) {
        Grant grant = refused.grant();
        // A grant's shape lacks its expressions.
        Demand known = wanted.of(grant.ticket().workload());
        capacities.refused(grant.host(), known == null ? grant.shape() : known.shape(), refused.why(), nowMillis);
        proposals
                .of(grant.ticket())
                .filter(proposal -> proposal.hosts().contains(grant.host()))
                .ifPresent(proposal -> abandon(proposal, nowMillis));
    }

    private void abandon(Proposals.Proposal proposal, long nowMillis) {
        needsFullPass = true;
        proposals.drop(proposal, nowMillis);
        if (isWanted(proposal.demand())) {
            backlog.add(proposal.demand());
        }
    }

    private boolean isWanted(Demand demand) {
        return demand.equals(wanted.of(demand.ticket().workload()));
    }

    private boolean isPlacing() {
        return begun && !pause.paused();
    }

    private List<Mail> run(UnaryOperator<Pass> steps, long nowMillis) {
        return isPlacing() ? steps.apply(pass(nowMillis)).mail() : List.of();
    }

    private void advance(long nowMillis) {
        if (capacities.reserved.advance(nowMillis)) {
            backlog.doubtParked();
            needsFullPass = true;
        }
    }

    private Pass pass(long nowMillis) {
        advance(nowMillis);
        return new Pass(backlog, capacities, proposals, plannedStarts, rules, nowMillis);
    }
}
