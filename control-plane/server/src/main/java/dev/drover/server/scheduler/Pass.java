package dev.drover.server.scheduler;

import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.NoOtherHost;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The scheduling policy, at one instant: who is proposed where, who is given a planned start, and who must make way. */
final class Pass {
    /** The most shapes of one user in one queue that a walk looks behind: of those that lack room, and of those that are held back. */
    private static final int DEPTH = 200;

    private static final int MOST_GIVEN_UP_AT_ONCE = 1000;

    private final Backlog backlog;
    private final HostCapacities capacities;
    private final Proposals proposals;
    private final PlannedStarts plannedStarts;
    private final SchedulingRules rules;
    private final long now;
    private final List<Mail> mail = new ArrayList<>();

    Pass(
            Backlog backlog,
            HostCapacities capacities,
            Proposals proposals,
            PlannedStarts plannedStarts,
            SchedulingRules rules,
            long nowMillis) {
        this.backlog = backlog;
        this.capacities = capacities;
        this.proposals = proposals;
        this.plannedStarts = plannedStarts;
        this.rules = rules;
        now = nowMillis;
    }

    List<Mail> mail() {
        return mail;
    }

    QueueOrder line() {
        return new QueueOrder(
                backlog,
                rules,
                head -> capacities.limits.fairShare.standing(
                        head.shape().payer(), plannedStarts.longWaits.overdueMillis(head, now), now));
    }

    /** The line without the work that a cap, a quota or a lease holds back, which must not keep other users waiting. */
    private final class Walk {
        private final QueueOrder line = line();
        private final Map<UserQueue, Integer> heldBack = new HashMap<>();

        private final Map<UserQueue, Integer> blocked = new HashMap<>();

        /** For the last head, which must go on waiting. */
        void passOver(Demand head) {
            if (blocked.merge(UserQueue.of(head.shape()), 1, Integer::sum) >= DEPTH) {
                line.skipUserQueue();
            }
        }

        @Nullable
        Demand next() {
            Demand head = line.next();
            while (head != null && isHeldBack(head)) {
                if (capacities.limits.isNextAtASharedLimit(head.ticket(), head.shape()) && needsOnlyItsTurn(head)) {
                    capacities.limits.giveTurn(head);
                }
                if (waitsForOwnJobs(head) || heldBack.merge(UserQueue.of(head.shape()), 1, Integer::sum) >= DEPTH) {
                    line.skipUserQueue();
                }
                head = line.next();
            }
            return head;
        }
    }

    /** Work that also waits for something else, such as a host that is down, would keep a pool idle meanwhile. */
    private boolean needsOnlyItsTurn(Demand demand) {
        PlacementRequest shape = demand.shape();
        return capacities.limits.needsOnlyItsTurn(demand.ticket(), shape, now)
                && capacities.reserved.obstacle(shape).isEmpty()
                && capacities
                        .holders
                        .inTheWayOf(demand.ticket().workload(), shape)
                        .isEmpty()
                && capacities.couldTakeOnceJobsEnd(shape);
    }

    /** Its owner's later jobs wait too, or they would take each CPU of the quota as it came free. */
    private boolean waitsForOwnJobs(Demand demand) {
        return capacities.limits.waitsForOwnJobs(demand.ticket(), demand.shape());
    }

    /** Stops as soon as the hosts are too full for even the smallest need, however many shapes are waiting. */
    Pass fill() {
        backlog.unparkDoubted();
        plannedStarts.all().forEach(planned -> propose(planned.demand()));
        if (!hasRoomForAny()) {
            return this;
        }
        Walk walk = new Walk();
        for (Demand head = walk.next(); head != null; head = walk.next()) {
            if (consider(head)) {
                if (!hasRoomForAny()) {
                    break;
                }
            } else if (backlog.head(head.shape()).isPresent()) {
                walk.passOver(head);
            }
        }
        return this;
    }

    /** No other shape fits, or it would have been proposed already. A planned start waits until something could pass it. */
    Pass placeNewDemand(PlacementRequest shape) {
        backlog.head(shape)
                .filter(head -> !proposals.isSaturated())
                .filter(head ->
                        !waitsForOwnJobs(backlog.heads(UserQueue.of(shape)).first()))
                .ifPresent(head -> {
                    boolean inTurn = plannedStarts.ofFirstInLine().isEmpty()
                            || !capacities.limits.sharesNone(head.ticket(), shape);
                    if (inTurn && hasRoomForAny() && !backlog.isOnly(shape)) {
                        fill();
                    } else if (mayPass(head)
                            && !propose(head)
                            && !preempt(head)
                            && !capacities.isWorthWaitingFor(shape, now)) {
                        park(shape);
                    }
                });
        return this;
    }

    private boolean consider(Demand head) {
        if (mayPass(head) && propose(head)) {
            return true;
        }
        if (!capacities.isWorthWaitingFor(head.shape(), now)) {
            park(head.shape());
        } else if (!preempt(head)) {
            planStart(head);
        }
        return false;
    }

    /** A parked shape is looked at again and again, which repeats a message that was lost. */
    private void park(PlacementRequest shape) {
        if (shape.hasBeenTried()) {
            backlog.of(shape).stream()
                    .limit(MOST_GIVEN_UP_AT_ONCE)
                    .forEach(demand -> mail.add(
                            new Mail(Address.of(demand.ticket().workload()), new NoOtherHost(demand.ticket()))));
        }
        backlog.park(shape);
    }

    private boolean mayPass(Demand demand) {
        return rules.backfills() || outranksFirstInLine(demand);
    }

    private boolean outranksFirstInLine(Demand demand) {
        return plannedStarts
                .ofFirstInLine()
                .filter(first -> rules.rank(first.demand().shape().queues())
                        >= rules.rank(demand.shape().queues()))
                .isEmpty();
    }

    private boolean hasRoomForAny() {
        return !proposals.isSaturated()
                && backlog.leastNeeds().filter(capacities::anyHas).isPresent();
    }

    private boolean isHeldBack(Demand demand) {
        return capacities.obstacle(demand.ticket(), demand.shape(), now).isPresent();
    }

    private boolean propose(Demand demand) {
        PlacementRequest shape = demand.shape();
        if (isHeldBack(demand)) {
            return false;
        }
        Map<String, Integer> had = shape.mostNodes() > 1 && capacities.limits.isHolding(demand.ticket())
                ? capacities.hostsHolding(demand.ticket())
                : Map.of();
        int left = shape.taskCount()
                - had.values().stream().mapToInt(Integer::intValue).sum();
        Map<String, PlacementRequest> shares = new LinkedHashMap<>();
        Division.of(
                        capacities
                                .find(
                                        shape,
                                        capacity -> !had.containsKey(capacity.host()) && mayHave(demand, capacity, 1))
                                .map(capacity -> new Division.Part<>(capacity, roomFor(demand, capacity))),
                        left,
                        shape.nodes() - had.size(),
                        shape.mostNodes() - had.size())
                .forEach(part -> shares.put(part.where().host(), part.where().shareOf(shape, part.tasks())));
        if (left > 0 && (shares.isEmpty() || !isWithinLimits(demand, shares.values()))) {
            return false;
        }
        backlog.remove(demand);
        plannedStarts.remove(demand.ticket());
        capacities.limits.turns.end(demand.ticket());
        mail.addAll(proposals.make(demand, shares, now));
        return true;
    }

    /** For a host that may have at least one of the tasks. */
    private int roomFor(Demand demand, HostCapacity capacity) {
        int tasks = demand.shape().tasksFittingIn(capacity.free());
        while (tasks > 1 && !mayHave(demand, capacity, tasks)) {
            tasks--;
        }
        return tasks;
    }

    private boolean mayHave(Demand demand, HostCapacity capacity, int tasks) {
        PlacementRequest share = capacity.shareOf(demand.shape(), tasks);
        return (!share.isShare() || (capacity.takes(share) && capacities.reserved.allows(capacity, share)))
                && plannedStarts
                        .delayedBy(Occupant.proposed(demand.ticket(), share, now), capacity, rules)
                        .isEmpty();
    }

    /** What a job takes can depend on its hosts, and is then known only once they are chosen. */
    private boolean isWithinLimits(Demand demand, Collection<PlacementRequest> shares) {
        return shares.stream().noneMatch(PlacementRequest::isShare)
                || capacities
                        .limits
                        .inTheWayOfShares(demand.ticket(), demand.shape(), shares, now)
                        .isEmpty();
    }

    private static List<PlacementRequest> shares(List<Opening> openings) {
        return openings.stream().map(Opening::share).toList();
    }

    /** The first in line keeps its planned start until it starts, unless work of a higher queue is blocked too. */
    private void planStart(Demand demand) {
        if (!outranksFirstInLine(demand) || plannedStarts.isFull()) {
            return;
        }
        List<Opening> openings = Opening.byWaiting(
                hostsNotAwaited(demand.shape()).map(capacity -> plannedStarts.settled(capacity, demand.shape(), rules)),
                demand.shape(),
                capacity -> capacities.takes(capacity, demand.shape()),
                now);
        if (!openings.isEmpty() && isWithinLimits(demand, shares(openings))) {
            plannedStarts.ofFirstInLine().ifPresent(this::cancel);
            backlog.remove(demand);
            plannedStarts.add(demand, openings, false, now);
            capacities.limits.giveTurn(demand);
        }
    }

    private Stream<HostCapacity> hostsNotAwaited(PlacementRequest shape) {
        return capacities.all().stream().filter(capacity -> !plannedStarts.isAwaited(capacity.host(), shape, rules));
    }

    /** What is already preempting counts as placed, or fillers would die for work that its owner's quota will not let start. */
    private boolean wouldBeHeldBack(Demand demand) {
        List<Demand> coming = plannedStarts.all().stream()
                .filter(PlannedStarts.PlannedStart::preempts)
                .map(PlannedStarts.PlannedStart::demand)
                .toList();
        return isHeldBack(demand)
                || capacities
                        .limits
                        .inTheWayOf(demand.ticket(), demand.shape(), coming, now)
                        .isPresent()
                || coming.stream().anyMatch(other -> LeaseHolders.contend(other.shape(), demand.shape()));
    }

    private boolean preempt(Demand demand) {
        PlacementRequest shape = demand.shape();
        if (plannedStarts.isFull()
                || !capacities.limits.hasRunning(victim -> rules.mayPreempt(shape.queues(), victim))
                || wouldBeHeldBack(demand)) {
            return false;
        }
        PlannedStarts.PlannedStart own = plannedStarts.of(demand.ticket()).orElse(null);
        plannedStarts.remove(demand.ticket());
        List<Opening> openings = Opening.byPreempting(
                capacities.all().stream().map(capacity -> plannedStarts.settled(capacity, shape, rules)),
                shape,
                capacity -> capacities.takes(capacity, shape)
                        && capacities.refusals.why(capacity, shape).isEmpty(),
                rules,
                now);
        if (openings.isEmpty()
                || !isWithinLimits(demand, shares(openings))
                || (!mayPass(demand)
                        && openings.stream()
                                .allMatch(opening -> opening.awaited().isEmpty()))) {
            Optional.ofNullable(own).ifPresent(plannedStarts::add);
            return false;
        }
        backlog.remove(demand);
        vacate(plannedStarts.add(demand, openings, true, now));
        return true;
    }

    private void vacate(PlannedStarts.PlannedStart planned) {
        for (Opening opening : planned.openings()) {
            capacities.of(opening.host()).stream()
                    .flatMap(capacity -> capacity.occupants().stream())
                    .filter(occupant ->
                            occupant.claim() > 0 && opening.awaited().contains(occupant.ticket()))
                    .forEach(victim -> mail.add(new Mail(
                            Address.slot(opening.host(), victim.slot()),
                            new SlotCommand.Vacate(
                                    victim.claim(), planned.demand().ticket().workload() + " needs the room"))));
        }
    }

    /** Now and then: drops the planned starts that have gone stale, repeats each order to vacate, and preempts for what still waits. */
    Pass review() {
        plannedStarts.longWaits.review(
                backlog.userQueues().stream()
                        .flatMap(
                                line -> backlog.heads(line).stream()
                                        .limit(DEPTH)
                                        .filter(head -> !isHeldBack(head))
                                        .findFirst()
                                        .stream()),
                now);
        capacities.limits.turns.holders().stream()
                .filter(demand -> !needsOnlyItsTurn(demand))
                .forEach(demand -> capacities.limits.turns.end(demand.ticket()));
        for (PlannedStarts.PlannedStart planned : plannedStarts.all()) {
            if (!stillServes(planned)) {
                cancel(planned);
            } else if (planned.preempts()) {
                vacate(planned);
            } else if (!preempt(planned.demand()) && planned.hasStalled(now)) {
                move(planned);
            }
        }
        if (capacities.limits.hasRunning(rules::isPreemptible)) {
            Walk walk = new Walk();
            for (Demand head = walk.next(); head != null && !proposals.isSaturated(); head = walk.next()) {
                if (!(mayPass(head) && propose(head)) && !preempt(head)) {
                    walk.passOver(head);
                }
            }
        }
        return this;
    }

    private boolean stillServes(PlannedStarts.PlannedStart planned) {
        Demand demand = planned.demand();
        return !isHeldBack(demand)
                && isWithinLimits(demand, shares(planned.openings()))
                && planned.openings().stream()
                        .allMatch(opening -> capacities
                                .of(opening.host())
                                .filter(capacity -> capacities.takes(
                                        capacity.without(
                                                occupant -> occupant.ticket().equals(demand.ticket())
                                                        || planned.countsOn(capacity.host(), occupant)),
                                        opening.share()))
                                .isPresent());
    }

    private void move(PlannedStarts.PlannedStart stalled) {
        PlacementRequest shape = stalled.demand().shape();
        Set<String> stuck = stalled.openings().stream()
                .filter(opening -> opening.atMillis() == Occupant.UNKNOWN)
                .map(Opening::host)
                .collect(Collectors.toSet());
        plannedStarts.remove(stalled.demand().ticket());
        plannedStarts.add(stalled.movedTo(
                Opening.byWaiting(
                        hostsNotAwaited(shape).filter(capacity -> !stuck.contains(capacity.host())),
                        shape,
                        capacity -> capacities.takes(capacity, shape),
                        now),
                now));
    }

    private void cancel(PlannedStarts.PlannedStart planned) {
        plannedStarts.remove(planned.demand().ticket());
        backlog.add(planned.demand());
    }
}
