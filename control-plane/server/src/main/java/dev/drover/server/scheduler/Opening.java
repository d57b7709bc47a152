package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * When a host will have room for some work.
 *
 * @param atMillis {@link Occupant#UNKNOWN} if it waits for a job that has no walltime, or that is being preempted
 * @param awaited the occupants that must go first
 */
record Opening(String host, long atMillis, Set<Ticket> awaited) {
    private static final Comparator<Opening> SOONEST_FIRST = Comparator.comparingLong(Opening::atMillis)
            .thenComparingInt(opening -> opening.awaited().size())
            .thenComparing(Opening::host);

    /** As jobs end by themselves. A VM is never counted on to. Empty unless there is one for each of the shape's nodes. */
    static List<Opening> byWaiting(
            Stream<HostCapacity> capacities, PlacementRequest shape, Predicate<HostCapacity> takes, long nowMillis) {
        return best(
                shape,
                capacities.flatMap(capacity -> after(
                        capacity,
                        shape,
                        takes,
                        nowMillis,
                        capacity.occupants().stream()
                                .filter(occupant -> !occupant.isVm())
                                .sorted(Comparator.comparingLong(Occupant::endMillis)
                                        .thenComparing(Occupant::since)))
                        .stream()));
    }

    /** The victims are of the lowest queue, and then the youngest, which loses the least work. */
    static List<Opening> byPreempting(
            Stream<HostCapacity> capacities,
            PlacementRequest shape,
            Predicate<HostCapacity> takes,
            SchedulingRules rules,
            long nowMillis) {
        Comparator<Occupant> cheapestFirst = Comparator.comparingInt(
                        (Occupant occupant) -> rules.rank(occupant.shape().queue()))
                .thenComparing(Occupant::since, Comparator.reverseOrder());
        return best(
                shape,
                capacities
                        .flatMap(capacity -> after(
                                capacity,
                                shape,
                                takes,
                                nowMillis,
                                capacity.occupants().stream()
                                        .filter(occupant -> rules.mayPreempt(shape, occupant.shape()))
                                        .sorted(cheapestFirst))
                                .stream())
                        .map(opening -> new Opening(opening.host(), Occupant.UNKNOWN, opening.awaited())));
    }

    private static List<Opening> best(PlacementRequest shape, Stream<Opening> all) {
        List<Opening> best = all.sorted(SOONEST_FIRST).limit(shape.nodes()).toList();
        return best.size() == shape.nodes() ? best : List.of();
    }

    private static Optional<Opening> after(
            HostCapacity capacity,
            PlacementRequest shape,
            Predicate<HostCapacity> takes,
            long nowMillis,
            Stream<Occupant> leaving) {
        Resources need = capacity.attributes().charge(shape);
        Resources free = capacity.free();
        Set<Ticket> awaited = new HashSet<>();
        long at = nowMillis;
        for (Iterator<Occupant> next = leaving.iterator(); !free.covers(need) && next.hasNext(); ) {
            Occupant occupant = next.next();
            Resources more = capacity.attributes().charge(occupant.shape());
            if (more.eases(free, need)) {
                free = free.plus(more);
                awaited.add(occupant.ticket());
                at = Math.max(at, occupant.endMillis());
            }
        }
        return free.covers(need) && takes.test(capacity.without(occupant -> awaited.contains(occupant.ticket())))
                ? Optional.of(new Opening(capacity.host(), at, awaited))
                : Optional.empty();
    }
}
