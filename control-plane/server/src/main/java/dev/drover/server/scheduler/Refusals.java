package dev.drover.server.scheduler;

import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.PlacementRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The shapes that hosts' policies have refused. Such a host is asked again with one workload at a time, ever more
 * rarely, since each refusal costs journal writes.
 */
final class Refusals {
    private static final long FIRST_GAP_MILLIS = 10_000;
    private static final long LONGEST_GAP_MILLIS = 120_000;

    private final Map<Key, Refused> refused = new HashMap<>();

    private record Key(String host, PlacementRequest shape) {}

    private record Refused(long terms, String why, long gapMillis, long probeAtMillis, boolean probeDue) {}

    void add(HostCapacity capacity, PlacementRequest shape, String why, long nowMillis) {
        long gap = known(capacity, shape).map(Refused::gapMillis).orElse(FIRST_GAP_MILLIS);
        refused.put(new Key(capacity.host(), shape), new Refused(capacity.terms(), why, gap, nowMillis + gap, false));
    }

    Optional<String> why(HostCapacity capacity, PlacementRequest shape) {
        return known(capacity, shape).map(Refused::why);
    }

    boolean mayAsk(HostCapacity capacity, PlacementRequest shape) {
        return known(capacity, shape).map(Refused::probeDue).orElse(true);
    }

    void asked(String host, PlacementRequest shape, long nowMillis) {
        refused.computeIfPresent(new Key(host, shape), (key, known) -> {
            long gap = Math.min(2 * known.gapMillis(), LONGEST_GAP_MILLIS);
            return new Refused(known.terms(), known.why(), gap, nowMillis + gap, false);
        });
    }

    /** True if the host had been refusing the shape. */
    boolean taken(String host, PlacementRequest shape) {
        return refused.remove(new Key(host, shape)) != null;
    }

    /** Lets each host whose time has come be asked again. An old refusal of a shape that no longer waits is forgotten. */
    void age(long nowMillis, Predicate<PlacementRequest> waits) {
        refused.entrySet()
                .removeIf(entry -> entry.getValue().probeAtMillis() + LONGEST_GAP_MILLIS <= nowMillis
                        && !waits.test(entry.getKey().shape()));
        List<Key> due = refused.entrySet().stream()
                .filter(entry ->
                        !entry.getValue().probeDue() && entry.getValue().probeAtMillis() <= nowMillis)
                .map(Map.Entry::getKey)
                .toList();
        due.forEach(key -> refused.computeIfPresent(
                key,
                (same, known) ->
                        new Refused(known.terms(), known.why(), known.gapMillis(), known.probeAtMillis(), true)));
    }

    /** A refusal is void once the host's policy has changed, or its owner has come or gone. */
    private Optional<Refused> known(HostCapacity capacity, PlacementRequest shape) {
        return Optional.ofNullable(refused.get(new Key(capacity.host(), shape)))
                .filter(known -> known.terms() == capacity.terms());
    }
}
