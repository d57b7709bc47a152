package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.account.AccountUse;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.scheduler.QuotaView;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Queues;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What users, accounts and queues have at this moment, and the caps, quotas, pools and budgets that hold work back. */
final class Limits {
    private static final Holdings NOTHING = new Holdings();

    final FairShare fairShare = new FairShare();
    final PoolUse pools = new PoolUse();
    final Turns turns = new Turns();

    private final Map<String, Holdings> byUser = new HashMap<>();
    private final Map<String, Holdings> byAccount = new HashMap<>();
    private final Map<InQueue, Holdings> byQueue = new HashMap<>();
    private final Map<Queues, Integer> running = new HashMap<>();
    private final Map<Ticket, Integer> hostsByTicket = new HashMap<>();

    private SchedulingRules rules = SchedulingRules.UNTOUCHED;
    private boolean budgetsKnown = true;

    /** With no user, everyone's. */
    private record InQueue(String queue, @Nullable String user) {}

    void follow(SchedulingRules next, Stream<Occupant> occupants, long nowMillis) {
        boolean sameTree = next.accounts().equals(rules.accounts());
        rules = next;
        fairShare.follow(next, nowMillis);
        if (!sameTree) {
            byAccount.clear();
            occupants.forEach(occupant -> changeAccounts(occupant, 1));
        }
    }

    /** While they are not, no work starts that has a budget to keep within. */
    void budgetsKnown(boolean known) {
        budgetsKnown = known;
    }

    void change(Occupant occupant, int sign, long nowMillis) {
        PlacementRequest shape = occupant.shape();
        byUser.computeIfAbsent(shape.owner(), first -> new Holdings()).change(occupant, sign);
        changeAccounts(occupant, sign);
        for (String queue : shape.queues().all()) {
            byQueue.computeIfAbsent(new InQueue(queue, shape.owner()), first -> new Holdings())
                    .change(occupant, sign);
            byQueue.computeIfAbsent(new InQueue(queue, null), first -> new Holdings())
                    .change(occupant, sign);
        }
        running.merge(shape.queues(), sign, (had, more) -> had + more == 0 ? null : had + more);
        hostsByTicket.merge(occupant.ticket(), sign, (had, more) -> had + more == 0 ? null : had + more);
        fairShare.change(occupant, sign, nowMillis);
        pools.change(occupant, sign);
    }

    private void changeAccounts(Occupant occupant, int sign) {
        fairShare
                .lineage(occupant.shape().payer())
                .forEach(account -> byAccount
                        .computeIfAbsent(account.name(), first -> new Holdings())
                        .change(occupant, sign));
    }

    /** For people: the first limit that this work would pass. What is {@code coming} counts as placed. */
    Optional<String> inTheWayOf(Ticket ticket, PlacementRequest shape, List<Demand> coming, long nowMillis) {
        return inTheWayOf(ticket, shape, stillAsked(ticket, shape), coming, nowMillis);
    }

    /** The same if it gets just these further shares. */
    Optional<String> inTheWayOfShares(
            Ticket ticket, PlacementRequest shape, Collection<PlacementRequest> shares, long nowMillis) {
        return inTheWayOf(
                ticket,
                shape,
                shares.stream().map(PlacementRequest::needs).reduce(Resources.NONE, Resources::plus),
                List.of(),
                nowMillis);
    }

    boolean couldEverAllow(Ticket ticket, PlacementRequest shape) {
        return on(ticket, shape).stream().noneMatch(Limit::isTooSmall);
    }

    private Optional<String> inTheWayOf(
            Ticket ticket, PlacementRequest shape, Resources more, List<Demand> coming, long nowMillis) {
        List<Limit> limits = on(ticket, shape, more);
        List<Limit> ofOthers = limits.isEmpty()
                ? limits
                : coming.stream()
                        .flatMap(other -> on(other.ticket(), other.shape()).stream())
                        .toList();
        for (Limit limit : limits) {
            long promised = ofOthers.stream()
                    .filter(other -> other.key().equals(limit.key()))
                    .mapToLong(Limit::asked)
                    .sum();
            if (limit.used() + promised + limit.asked() > limit.most()) {
                return Optional.of(limit.words().get() + (limit.isTooSmall() ? ", so it asks for too much" : ""));
            }
        }
        for (Limit limit : limits) {
            Optional<Workload> first = turns.passedBy(ticket.workload(), rules.rank(shape.queues()), limit);
            if (first.isPresent()) {
                return Optional.of(limit.words().get() + ", and " + first.get() + " is ahead of it");
            }
        }
        return budgetInTheWayOf(shape, more, nowMillis);
    }

    private Optional<String> budgetInTheWayOf(PlacementRequest shape, Resources more, long nowMillis) {
        for (AccountSpec account : shape.isMoving() ? List.<AccountSpec>of() : fairShare.lineage(shape.payer())) {
            Double budget = account.budgetHours();
            if (budget == null) {
                continue;
            } else if (!budgetsKnown) {
                return Optional.of("the scheduler is reading what the account " + account.name() + " has spent");
            }
            double left = budget - fairShare.spentHours(account, nowMillis);
            double unpromised = left - fairShare.promisedHours(account, nowMillis);
            double asked = Amount.of(more).weighed(rules) * requireNonNullElse(shape.walltimeSeconds(), 0L) / 3600;
            if (left <= 0) {
                return Optional.of("the account " + account.name() + " has spent its budget of " + hours(budget)
                        + (account.budgetPeriod() == null ? "" : " for this " + account.budgetPeriod()));
            } else if (unpromised <= 0 || asked > unpromised) {
                return Optional.of(
                        "the budget of the account " + account.name() + " has " + hours(Math.max(0, unpromised))
                                + " left" + (unpromised < left ? " beyond what its running jobs may take" : "")
                                + (asked == 0 ? "" : ", and its walltime comes to " + hours(asked)));
            }
        }
        return Optional.empty();
    }

    private static String hours(double count) {
        return BigDecimal.valueOf(count)
                        .setScale(count < 1 ? 4 : 1, RoundingMode.HALF_UP)
                        .stripTrailingZeros()
                        .toPlainString()
                + " hours";
    }

    /** Whether its owner's own limits hold this job back, and would not once that owner's other jobs had ended. */
    boolean waitsForOwnJobs(Ticket ticket, PlacementRequest shape) {
        List<Limit> own =
                on(ticket, shape).stream().filter(limit -> !limit.shared()).toList();
        return shape.kind() == Workload.Kind.JOB
                && own.stream().anyMatch(Limit::isInTheWay)
                && own.stream().allMatch(Limit::passes);
    }

    /** Whether a shared limit holds it back, at which no work is ahead of it. */
    boolean isNextAtASharedLimit(Ticket ticket, PlacementRequest shape) {
        List<Limit> limits = on(ticket, shape);
        return limits.stream().anyMatch(limit -> limit.shared() && limit.isInTheWay())
                && limits.stream()
                        .allMatch(limit -> turns.passedBy(ticket.workload(), rules.rank(shape.queues()), limit)
                                .isEmpty());
    }

    /** Whether only other jobs' use of shared limits is in its way, if anything. */
    boolean needsOnlyItsTurn(Ticket ticket, PlacementRequest shape, long nowMillis) {
        return on(ticket, shape).stream().allMatch(limit -> limit.shared() ? limit.passes() : !limit.isInTheWay())
                && budgetInTheWayOf(shape, stillAsked(ticket, shape), nowMillis).isEmpty();
    }

    void giveTurn(Demand demand) {
        turns.give(demand, rules.rank(demand.shape().queues()), on(demand.ticket(), demand.shape()));
    }

    /** Whether all that it draws on is its owner's alone. If not, it may take some only in its turn. */
    boolean sharesNone(Ticket ticket, PlacementRequest shape) {
        return on(ticket, shape).stream().noneMatch(Limit::shared);
    }

    /** It is not counted twice for hosts that it already has. */
    private Resources stillAsked(Ticket ticket, PlacementRequest shape) {
        int had = hostsByTicket.getOrDefault(ticket, 0);
        return had == 0
                ? shape.total()
                : shape.tasks() == null ? shape.needs().times(Math.max(0, shape.nodes() - had)) : Resources.NONE;
    }

    private List<Limit> on(Ticket ticket, PlacementRequest shape) {
        return on(ticket, shape, stillAsked(ticket, shape));
    }

    private List<Limit> on(Ticket ticket, PlacementRequest shape, Resources more) {
        if (shape.isMoving()) {
            return List.of();
        }
        LimitList limits = new LimitList(shape, more, isHolding(ticket) ? 0 : 1);
        String user = shape.owner();
        for (String name : shape.kind() == Workload.Kind.JOB ? shape.queues().all() : List.<String>of()) {
            QueueSpec queue = rules.queue(name);
            if (queue.maxRunningPerUser() != null || queue.maxCpusPerUser() != null) {
                limits.add(
                        user,
                        " in the queue " + name,
                        false,
                        byQueue.getOrDefault(new InQueue(name, user), NOTHING),
                        new AccountSpec.AccountLimits(
                                queue.maxCpusPerUser(), null, null, null, queue.maxRunningPerUser()));
            }
            if (queue.maxRunning() != null) {
                limits.add(
                        "the queue " + name,
                        "",
                        true,
                        byQueue.getOrDefault(new InQueue(name, null), NOTHING),
                        new AccountSpec.AccountLimits(null, null, null, null, queue.maxRunning()));
            }
        }
        if (!rules.quotas().isEmpty()) {
            QuotaSpec quota = rules.quota(user);
            limits.add(
                    user,
                    "",
                    false,
                    byUser.getOrDefault(user, NOTHING),
                    new AccountSpec.AccountLimits(quota.cpus(), quota.memoryBytes(), quota.gpus(), quota.vms(), null));
        }
        for (AccountSpec account : fairShare.lineage(shape.payer())) {
            if (account.limits() != null) {
                limits.add(
                        "the account " + account.name(),
                        "",
                        true,
                        byAccount.getOrDefault(account.name(), NOTHING),
                        account.most());
            }
        }
        return limits.with(pools.on(ticket.workload(), shape));
    }

    boolean isHolding(Ticket ticket) {
        return hostsByTicket.containsKey(ticket);
    }

    boolean hasRunning(Predicate<Queues> in) {
        return running.keySet().stream().anyMatch(in);
    }

    Map<String, Integer> runningByQueue() {
        Map<String, Integer> counts = new TreeMap<>();
        byQueue.forEach((in, has) -> counts.compute(
                in.queue(),
                (queue, count) ->
                        in.user() == null && has.jobs() + has.vms > 0 ? Integer.valueOf(has.jobs() + has.vms) : count));
        return counts;
    }

    /** Everyone who has a quota, or has had work. */
    List<QuotaView> users(long nowMillis) {
        Map<String, Double> cpuSeconds = new TreeMap<>();
        rules.quotas().keySet().forEach(user -> cpuSeconds.put(user, 0.0));
        fairShare
                .recent(nowMillis)
                .forEach((payer, seconds) -> cpuSeconds.merge(payer.user(), seconds.cpus(), Double::sum));
        List<QuotaView> views = new ArrayList<>();
        cpuSeconds.forEach((user, seconds) -> {
            Holdings has = byUser.getOrDefault(user, NOTHING);
            views.add(new QuotaView(user, rules.quota(user), has.all, has.vms, seconds / 3600));
        });
        return views;
    }

    Map<String, AccountUse> accounts(long nowMillis) {
        Map<String, Map<String, Double>> members = new HashMap<>();
        fairShare
                .recent(nowMillis)
                .forEach((payer, seconds) -> members.computeIfAbsent(
                                requireNonNullElse(payer.account(), ""), first -> new TreeMap<>())
                        .put(payer.user(), seconds.weighed(rules) / 3600));
        Map<String, AccountUse> uses = new TreeMap<>();
        rules.accounts().forEach((name, account) -> {
            Holdings has = byAccount.getOrDefault(name, NOTHING);
            uses.put(
                    name,
                    new AccountUse(
                            has.all,
                            has.jobs(),
                            has.vms,
                            fairShare.recentHours(account, nowMillis),
                            fairShare.spentHours(account, nowMillis),
                            members.getOrDefault(name, Map.of())));
        });
        return budgetsKnown ? uses : Map.of();
    }
}
