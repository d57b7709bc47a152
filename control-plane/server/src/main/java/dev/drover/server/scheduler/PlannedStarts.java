package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Room that is kept for work which is blocked: for the first in line, until it starts, and for each that is preempting. Other work
 * may use it only if that cannot delay the holder.
 */
final class PlannedStarts {
    private static final int MOST = 256;

    /** A job with no walltime may never end. After this long, and twice as long each time, the first in line tries other hosts. */
    private static final long FIRST_PATIENCE_MILLIS = 15 * 60_000;

    final LongWaits longWaits = new LongWaits();

    private final Map<Ticket, PlannedStart> byTicket = new LinkedHashMap<>();
    private final Map<String, List<PlannedStart>> byHost = new HashMap<>();
    private @Nullable PlannedStart first;

    record PlannedStart(Demand demand, List<Opening> openings, boolean preempts, long madeMillis, long patienceMillis) {
        long startMillis() {
            return openings.stream().mapToLong(Opening::atMillis).max().orElseThrow();
        }

        Opening on(String host) {
            return openings.stream()
                    .filter(opening -> opening.host().equals(host))
                    .findFirst()
                    .orElseThrow();
        }

        boolean hasStalled(long nowMillis) {
            return !preempts && startMillis() == Occupant.UNKNOWN && nowMillis > madeMillis + patienceMillis;
        }

        /** It keeps its hosts, but the next in line may now have others. */
        boolean hasSteppedAside() {
            return patienceMillis > FIRST_PATIENCE_MILLIS && startMillis() == Occupant.UNKNOWN;
        }

        PlannedStart movedTo(List<Opening> others, long nowMillis) {
            return new PlannedStart(demand, others.isEmpty() ? openings : others, false, nowMillis, 2 * patienceMillis);
        }

        /** Whether this occupant is gone by the start, or else the start waits for it. */
        boolean countsOn(String host, Occupant occupant) {
            return on(host).awaited().contains(occupant.ticket())
                    || (startMillis() != Occupant.UNKNOWN && occupant.endMillis() <= startMillis());
        }
    }

    PlannedStart add(Demand demand, List<Opening> openings, boolean preempts, long nowMillis) {
        return add(new PlannedStart(demand, openings, preempts, nowMillis, FIRST_PATIENCE_MILLIS));
    }

    PlannedStart add(PlannedStart planned) {
        byTicket.put(planned.demand().ticket(), planned);
        planned.openings()
                .forEach(opening -> byHost.computeIfAbsent(opening.host(), host -> new ArrayList<>())
                        .add(planned));
        first = planned.preempts() || planned.hasSteppedAside() ? first : planned;
        return planned;
    }

    void remove(Ticket ticket) {
        PlannedStart gone = byTicket.remove(ticket);
        if (gone != null) {
            gone.openings()
                    .forEach(opening -> byHost.computeIfPresent(
                            opening.host(), (host, all) -> all.remove(gone) && all.isEmpty() ? null : all));
            first = gone.equals(first) ? null : first;
        }
    }

    Optional<PlannedStart> of(Ticket ticket) {
        return Optional.ofNullable(byTicket.get(ticket));
    }

    Optional<PlannedStart> ofFirstInLine() {
        return Optional.ofNullable(first);
    }

    List<PlannedStart> all() {
        return List.copyOf(byTicket.values());
    }

    /** Whether work of this rank or a higher one already waits for jobs to end there. */
    boolean isAwaited(String host, PlacementRequest shape, SchedulingRules rules) {
        return byHost.getOrDefault(host, List.of()).stream()
                .anyMatch(planned -> !planned.preempts() && rank(planned, rules) >= rules.rank(shape.queues()));
    }

    boolean isFull() {
        return byTicket.size() >= MOST;
    }

    /** The planned start that this newcomer could delay, if any. It heeds those of its own rank unless it has one there itself, and all that are higher. */
    Optional<PlannedStart> delayedBy(Occupant newcomer, HostCapacity capacity, SchedulingRules rules) {
        List<PlannedStart> heeded = heededOn(capacity.host(), newcomer.ticket(), newcomer.shape(), rules);
        if (heeded.isEmpty()) {
            return Optional.empty();
        }
        HostCapacity after = capacity.with(List.of(newcomer));
        boolean goneInTime = heeded.stream().allMatch(planned -> planned.countsOn(capacity.host(), newcomer));
        return goneInTime || leavesEnough(after, heeded) ? Optional.empty() : Optional.of(heeded.get(0));
    }

    /** The room as it will be once each planned start that this work must heed, or share with, has been taken up. */
    HostCapacity settled(HostCapacity capacity, PlacementRequest shape, SchedulingRules rules) {
        HostCapacity later = capacity;
        for (PlannedStart planned : byHost.getOrDefault(capacity.host(), List.of())) {
            if (planned.preempts() || rank(planned, rules) >= rules.rank(shape.queues())) {
                Set<Ticket> awaited = planned.on(capacity.host()).awaited();
                later = later.without(occupant -> planned.preempts() && awaited.contains(occupant.ticket()))
                        .with(List.of(Occupant.proposed(
                                planned.demand().ticket(),
                                planned.on(capacity.host()).share(),
                                0)));
            }
        }
        return later;
    }

    private List<PlannedStart> heededOn(String host, Ticket ticket, PlacementRequest shape, SchedulingRules rules) {
        List<PlannedStart> here = byHost.getOrDefault(host, List.of());
        boolean hasOne =
                here.stream().anyMatch(planned -> planned.demand().ticket().equals(ticket));
        int least = rules.rank(shape.queues()) + (hasOne ? 1 : 0);
        return here.stream().filter(planned -> rank(planned, rules) >= least).toList();
    }

    private static int rank(PlannedStart planned, SchedulingRules rules) {
        return rules.rank(planned.demand().shape().queues());
    }

    private static boolean leavesEnough(HostCapacity capacity, List<PlannedStart> holders) {
        Resources left = capacity.free()
                .plus(capacity.taken(
                        occupant -> holders.stream().anyMatch(planned -> planned.countsOn(capacity.host(), occupant))));
        for (PlannedStart planned : holders) {
            left = left.minus(
                    capacity.attributes().charge(planned.on(capacity.host()).share()));
        }
        return left.covers(Resources.NONE);
    }
}
