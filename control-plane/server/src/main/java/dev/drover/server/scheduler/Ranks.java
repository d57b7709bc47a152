package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNull;

import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Match;
import dev.drover.server.dispatch.PlacementRequest;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Keeps the open hosts in order for each rank that was used lately, and evaluates it again only on those that have changed. */
final class Ranks {
    /** With no more hosts than this to choose from, ranking them is cheaper than keeping an order of all. */
    static final int FEW = 16;

    private static final int MOST_KEPT = 32;
    private static final Comparator<Bid> BEST_FIRST = Comparator.comparingDouble(Bid::rank)
            .thenComparingLong(Bid::liking)
            .reversed()
            .thenComparing(bid -> bid.capacity().host());

    private final Map<String, HostCapacity> hosts;
    private final Map<Preference, Order> orders = new LinkedHashMap<>(64, 0.75f, true);

    private record Preference(Match.RankInputs rank, boolean pack) {}

    private record Bid(HostCapacity capacity, double rank, long liking) {
        static Bid of(HostCapacity capacity, PlacementRequest shape) {
            return new Bid(
                    capacity,
                    Match.rank(capacity, shape),
                    (shape.wants().pack() ? -1 : 1) * capacity.free().cpus().millis());
        }
    }

    private record Order(NavigableSet<Bid> bids, Map<String, Bid> byHost, Set<String> changed) {}

    /** It is given a live view of every host. */
    Ranks(Map<String, HostCapacity> hosts) {
        this.hosts = hosts;
    }

    void changed(String host) {
        orders.values().forEach(order -> order.changed().add(host));
    }

    /** The highest in rank first, and then the emptiest, or the fullest if the shape asks. */
    static Stream<HostCapacity> bestFirst(List<HostCapacity> few, PlacementRequest shape) {
        return few.stream()
                .map(capacity -> Bid.of(capacity, shape))
                .sorted(BEST_FIRST)
                .map(Bid::capacity);
    }

    /** The same for all the open hosts. */
    Stream<HostCapacity> bestFirst(PlacementRequest shape) {
        Order order = orders.computeIfAbsent(
                new Preference(Match.rankInputs(shape), shape.wants().pack()),
                first -> new Order(new TreeSet<>(BEST_FIRST), new HashMap<>(), new LinkedHashSet<>(hosts.keySet())));
        if (orders.size() > MOST_KEPT) {
            orders.remove(orders.keySet().iterator().next());
        }
        for (Iterator<String> changed = order.changed().iterator(); changed.hasNext(); changed.remove()) {
            HostCapacity capacity = requireNonNull(hosts.get(changed.next()));
            Optional.ofNullable(order.byHost().remove(capacity.host())).ifPresent(order.bids()::remove);
            if (capacity.open()) {
                Bid bid = Bid.of(capacity, shape);
                order.byHost().put(capacity.host(), bid);
                order.bids().add(bid);
            }
        }
        return order.bids().stream().map(Bid::capacity);
    }
}
