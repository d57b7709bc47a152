package dev.drover.server.scheduler;

import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Match;
import dev.drover.server.dispatch.PlacementRequest;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Orders hosts by a shape's rank. A rank that was used lately is evaluated again only on the hosts that have changed. */
final class Ranks {
    private static final int MOST_KEPT = 32;
    private static final Comparator<Bid> BEST_FIRST =
            Comparator.comparingDouble(Bid::rank).thenComparingLong(Bid::liking).reversed();

    private final Map<Match.RankInputs, Map<String, Double>> byUse = new LinkedHashMap<>(64, 0.75f, true);

    private record Bid(String host, double rank, long liking) {}

    void forget(String host) {
        byUse.values().forEach(ranks -> ranks.remove(host));
    }

    /** So many of the highest in rank, and then the emptiest, or the fullest if the shape asks. */
    List<String> best(Stream<HostCapacity> capacities, PlacementRequest shape, int count) {
        Map<String, Double> ranks = byUse.computeIfAbsent(Match.rankInputs(shape), first -> new HashMap<>());
        if (byUse.size() > MOST_KEPT) {
            byUse.remove(byUse.keySet().iterator().next());
        }
        int towardsEmpty = shape.wants().pack() ? -1 : 1;
        Stream<Bid> bids = capacities.map(capacity -> new Bid(
                capacity.host(),
                ranks.computeIfAbsent(capacity.host(), changed -> Match.rank(capacity, shape)),
                towardsEmpty * capacity.free().cpus().millis()));
        return (count == 1
                        ? bids.min(BEST_FIRST).stream()
                        : bids.sorted(BEST_FIRST).limit(count))
                .map(Bid::host)
                .toList();
    }
}
