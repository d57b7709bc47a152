package dev.drover.server.scheduler;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.scheduler.WhyView;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Misfit;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Why work of one shape waits, for people, by the values that the scheduler decides with. */
public final class WaitReason {
    private static final int MOST_NAMED = 5;

    private final PlacementRequest shape;
    private final @Nullable String obstacle;
    private final PlannedStarts.@Nullable PlannedStart own;
    private final List<Verdict> verdicts;

    record Verdict(
            HostCapacity capacity,
            @Nullable Misfit misfit,
            @Nullable String refusal,
            @Nullable Workload reservedFor,
            @Nullable String keptOut) {
        boolean isSuited() {
            return misfit == null || misfit.passes();
        }

        boolean isBusy() {
            return capacity.open() && refusal == null && keptOut == null && (misfit == null || misfit == Misfit.FULL);
        }
    }

    /** What is {@code overriding} keeps it from being looked at at all. */
    WaitReason(
            Demand demand,
            @Nullable String overriding,
            HostCapacities capacities,
            PlannedStarts plannedStarts,
            List<Verdict> verdicts,
            long nowMillis) {
        shape = demand.shape();
        obstacle = overriding != null
                ? overriding
                : capacities
                        .obstacle(demand.ticket(), shape, nowMillis)
                        .or(() -> limitOnWholeHosts(demand, verdicts, capacities, nowMillis))
                        .orElse(null);
        own = plannedStarts.of(demand.ticket()).orElse(null);
        this.verdicts = verdicts;
    }

    /** What an exclusive job takes depends on its hosts, so this goes by the smallest that would do. */
    private static Optional<String> limitOnWholeHosts(
            Demand demand, List<Verdict> verdicts, HostCapacities capacities, long nowMillis) {
        PlacementRequest shape = demand.shape();
        return !shape.isExclusive()
                ? Optional.empty()
                : capacities
                        .limits
                        .inTheWayOfShares(
                                demand.ticket(),
                                shape,
                                verdicts.stream()
                                        .filter(Verdict::isSuited)
                                        .map(verdict -> verdict.capacity().shareOf(shape, 1))
                                        .sorted(Comparator.comparingLong(
                                                share -> share.needs().cpus().millis()))
                                        .limit(shape.nodes())
                                        .toList(),
                                nowMillis)
                        .map(limit -> limit + ", as it takes whole hosts");
    }

    /** Of every host. */
    static List<Verdict> verdicts(
            Demand demand,
            HostCapacities capacities,
            PlannedStarts plannedStarts,
            SchedulingRules rules,
            long nowMillis) {
        PlacementRequest shape = demand.shape();
        Occupant newcomer = Occupant.proposed(demand.ticket(), shape, nowMillis);
        return capacities.all().stream()
                .map(capacity -> new Verdict(
                        capacity,
                        capacities.servesQueueOf(capacity, shape) ? capacity.misfit(shape) : Misfit.OTHER_QUEUE,
                        capacities.refusals.why(capacity, shape).orElse(null),
                        capacity.takes(shape)
                                ? plannedStarts
                                        .delayedBy(newcomer, capacity, rules)
                                        .map(held -> held.demand().ticket().workload())
                                        .orElse(null)
                                : null,
                        capacities.reserved.whyNot(capacity, shape)))
                .toList();
    }

    public String summary() {
        List<Verdict> suited = verdicts.stream().filter(Verdict::isSuited).toList();
        Optional<Verdict> reserved = first(suited, verdict -> verdict.reservedFor() != null);
        Optional<Verdict> waking =
                first(suited, verdict -> verdict.capacity().availability() == HostCapacity.Availability.WAKING);
        Optional<Verdict> refusing = first(suited, verdict -> verdict.capacity().open() && verdict.refusal() != null);
        // A host that has room says most. One that is merely outside the job's own reservation says least.
        boolean noOther = suited.stream().allMatch(verdict -> verdict.keptOut() != null);
        Optional<Verdict> keptOut = first(
                suited,
                verdict -> verdict.keptOut() != null
                        && (noOther
                                || (verdict.misfit() == null
                                        && verdict.capacity().open()
                                        && shape.wants().reservation() == null)));
        if (obstacle != null) {
            return obstacle
                    + keptOut.filter(verdict ->
                                    noOther && !obstacle.contains("reservation") && !obstacle.contains("maintenance"))
                            .map(verdict -> "; also, " + verdict.capacity().host() + " " + verdict.keptOut())
                            .orElse("");
        } else if (!suited.isEmpty() && suited.size() < shape.nodes()) {
            return "it needs " + shape.nodes() + " hosts, and only " + suited.size() + " could take it";
        } else if (!suited.isEmpty()
                && Division.of(
                                shape,
                                suited.stream()
                                        .map(verdict -> new Division.Part<>(
                                                verdict,
                                                shape.tasksFittingIn(verdict.capacity()
                                                        .attributes()
                                                        .capacity()))))
                        .isEmpty()) {
            return "its " + shape.taskCount() + " tasks of " + shape.needs().describe() + " do not fit on "
                    + Math.min(shape.mostNodes(), suited.size()) + " of the hosts that could take it";
        } else if (own != null) {
            return (own.preempts()
                            ? "jobs are being preempted for it on "
                            : "it is first in line, and has a planned start on ")
                    + own.openings().stream()
                            .map(Opening::host)
                            .limit(MOST_NAMED)
                            .collect(Collectors.joining(", "));
        } else if (keptOut.isPresent()) {
            return keptOut.get().capacity().host() + " " + keptOut.get().keptOut();
        } else if (reserved.isPresent()) {
            return "the room that is free is reserved for " + reserved.get().reservedFor() + ", which it might delay";
        } else if (waking.isPresent()) {
            return "waiting for " + waking.get().capacity().host() + " to wake";
        } else if (shape.isExclusive() && first(suited, Verdict::isBusy).isPresent()) {
            return "waiting for whole hosts to come free";
        } else if (shape.tasks() != null && first(suited, Verdict::isBusy).isPresent()) {
            return "waiting for room for " + shape.taskCount() + " tasks of "
                    + shape.needs().describe() + " to come free";
        } else if (first(suited, Verdict::isBusy).isPresent()) {
            return "waiting for " + shape.needs().describe() + " to come free"
                    + (shape.host() != null
                            ? " on " + shape.host()
                            : shape.nodes() > 1 ? " on each of " + shape.nodes() + " hosts" : "");
        } else if (refusing.isPresent()) {
            return refusing.get().capacity().host() + " will not start it, as "
                    + refusing.get().refusal();
        }
        return suited.isEmpty()
                ? whyNoneSuits()
                : first(suited, verdict -> verdict.capacity().open())
                        .map(verdict -> "each open host that could take it " + cause(verdict))
                        .orElse(
                                first(
                                                        suited,
                                                        verdict -> verdict.capacity()
                                                                        .availability()
                                                                == HostCapacity.Availability.OWNED)
                                                .isPresent()
                                        ? "the hosts that could take it are in use by their owners"
                                        : "the hosts that could take it are draining, or not up");
    }

    /** Names what rules out the host that came nearest. */
    private String whyNoneSuits() {
        Misfit nearest = verdicts.stream()
                .map(Verdict::misfit)
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElse(null);
        if (nearest == null) {
            return "there are no hosts";
        } else if (shape.host() != null) {
            return "it must run on " + shape.host() + ", which "
                    + (nearest == Misfit.OTHER_HOST ? "is no host" : nearest.words(shape));
        }
        return switch (nearest) {
            case OTHER_HOST, LEFT -> "there is no other host";
            case OTHER_QUEUE ->
                "no host serves the queue "
                        + String.join(" and ", shape.queues().all());
            case NO_CONTAINERS -> "no host runs containers";
            case NO_RESOURCE ->
                "no host has " + shape.needs().describe() + ". If it means a pool that was made since, submit it again";
            case NO_VMS -> "no host runs VMs; host show says why";
            case TOO_SMALL -> "no host is big enough for " + shape.needs().describe();
            default -> "each host that could take it " + nearest.words(shape);
        };
    }

    public List<WhyView.Ruling> rulings() {
        return verdicts.stream()
                .collect(Collectors.groupingBy(
                        this::cause,
                        TreeMap::new,
                        Collectors.mapping(verdict -> verdict.capacity().host(), Collectors.toList())))
                .entrySet()
                .stream()
                .map(hosts -> new WhyView.Ruling(
                        hosts.getKey(),
                        hosts.getValue().size(),
                        hosts.getValue().stream().limit(MOST_NAMED).toList()))
                .toList();
    }

    private String cause(Verdict verdict) {
        if (verdict.keptOut() != null && verdict.isSuited()) {
            return verdict.keptOut();
        } else if (verdict.misfit() != null
                && (!verdict.isSuited() || verdict.capacity().open())) {
            return verdict.misfit().words(shape);
        }
        return switch (verdict.capacity().availability()) {
            case OPEN ->
                verdict.refusal() != null
                        ? "has a policy that will not start it"
                        : verdict.reservedFor() != null ? "is reserved for " + verdict.reservedFor() : "can take it";
            case OWNED -> "is in use by its owner";
            case ASLEEP, WAKING -> "is asleep";
            case CLOSED -> "is draining, or not up";
        };
    }

    private static Optional<Verdict> first(List<Verdict> some, Predicate<Verdict> test) {
        return some.stream().filter(test).findFirst();
    }
}
