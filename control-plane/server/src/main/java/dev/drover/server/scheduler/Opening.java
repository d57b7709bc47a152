package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * When a host will have room for some work.
 *
 * @param atMillis {@link Occupant#UNKNOWN} if it waits for a job that has no walltime, or that is being preempted
 * @param awaited the occupants that must go first
 * @param share what the work is to have there
 */
record Opening(String host, long atMillis, Set<Ticket> awaited, PlacementRequest share) {
    private static final Comparator<Opening> SOONEST_FIRST = Comparator.comparingLong(Opening::atMillis)
            .thenComparingInt(opening -> opening.awaited().size())
            .thenComparing(Opening::host);

    /** As jobs end by themselves. A VM is never counted on to. Empty unless all of the shape fits. */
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
                        (Occupant occupant) -> rules.rank(occupant.shape().queues()))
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
                        .map(Offer::atAnUnknownTime));
    }

    /** From the shortest run of the soonest openings that has room for every task. */
    private static List<Opening> best(PlacementRequest shape, Stream<Offer> all) {
        List<Offer> sorted =
                all.sorted(Comparator.comparing(Offer::opening, SOONEST_FIRST)).toList();
        if (shape.tasks() == null) {
            return sorted.size() < shape.nodes()
                    ? List.of()
                    : sorted.stream().limit(shape.nodes()).map(Offer::opening).toList();
        }
        List<Opening> best = List.of();
        for (int least = 1, most = sorted.size(); least <= most; ) {
            int count = (least + most) >>> 1;
            Map<String, Offer> latest = new LinkedHashMap<>();
            sorted.subList(0, count).forEach(offer -> latest.put(offer.opening().host(), offer));
            List<Division.Part<Offer>> parts = Division.of(
                    shape,
                    latest.values().stream()
                            .map(offer -> new Division.Part<>(
                                    offer, offer.opening().share().tasksHere())));
            if (parts.isEmpty()) {
                least = count + 1;
            } else {
                best = parts.stream()
                        .map(part -> part.where().cutTo(part.tasks()))
                        .toList();
                most = count - 1;
            }
        }
        return best;
    }

    /** An opening for as many tasks as then fit. */
    private record Offer(HostCapacity capacity, Opening opening) {
        Opening cutTo(int tasks) {
            return new Opening(
                    opening.host(), opening.atMillis(), opening.awaited(), capacity.shareOf(opening.share(), tasks));
        }

        Offer atAnUnknownTime() {
            return new Offer(
                    capacity, new Opening(opening.host(), Occupant.UNKNOWN, opening.awaited(), opening.share()));
        }
    }

    /** One for each time that the host comes to have room for more of the tasks. */
    private static List<Offer> after(
            HostCapacity capacity,
            PlacementRequest shape,
            Predicate<HostCapacity> takes,
            long nowMillis,
            Stream<Occupant> leaving) {
        List<Offer> offers = new ArrayList<>();
        Iterator<Occupant> next = leaving.iterator();
        Resources free = capacity.free();
        Set<Ticket> awaited = new HashSet<>();
        long at = nowMillis;
        for (int tasks = 1; tasks <= shape.tasksFittingIn(capacity.attributes().capacity()); tasks++) {
            Resources need = capacity.attributes().charge(capacity.shareOf(shape, tasks));
            while (!free.covers(need) && next.hasNext()) {
                Occupant occupant = next.next();
                Resources more = capacity.attributes().charge(occupant.shape());
                if (more.eases(free, need) || shape.tasks() != null) {
                    free = free.plus(more);
                    awaited.add(occupant.ticket());
                    at = Math.max(at, occupant.endMillis());
                }
            }
            if (!free.covers(need)
                    || (offers.isEmpty()
                            && !takes.test(capacity.without(occupant -> awaited.contains(occupant.ticket()))))) {
                break;
            }
            tasks = shape.tasksFittingIn(free);
            offers.add(new Offer(
                    capacity,
                    new Opening(capacity.host(), at, new HashSet<>(awaited), capacity.shareOf(shape, tasks))));
        }
        return offers;
    }
}
