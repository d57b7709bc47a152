package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.HostCapacity;
import java.util.Comparator;
import java.util.Iterator;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The open hosts, emptiest first. They are kept apart by whether they have a GPU free and by the magnitude of their free memory, so
 * that a search passes over few that lack either, however many hosts there are.
 */
final class OpenHosts {
    private static final Comparator<HostCapacity> EMPTIEST_FIRST = Comparator.comparingLong(
                    (HostCapacity capacity) -> -capacity.free().cpus().millis())
            .thenComparing(HostCapacity::host);
    private static final int WITH_GPUS = 100;

    private final NavigableMap<Integer, NavigableSet<HostCapacity>> groups = new TreeMap<>();

    private record Cursor(HostCapacity capacity, Iterator<HostCapacity> rest) {}

    private static int groupOf(Resources resources) {
        return (resources.gpus() > 0 ? WITH_GPUS : 0) + magnitude(resources);
    }

    private static int magnitude(Resources resources) {
        return Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, resources.memoryBytes()));
    }

    void add(HostCapacity capacity) {
        groups.computeIfAbsent(groupOf(capacity.free()), first -> new TreeSet<>(EMPTIEST_FIRST))
                .add(capacity);
    }

    void remove(HostCapacity capacity) {
        groups.computeIfPresent(
                groupOf(capacity.free()),
                (same, capacities) -> capacities.remove(capacity) && capacities.isEmpty() ? null : capacities);
    }

    /** All that have this much free, and some that have over half its memory. */
    Stream<HostCapacity> near(Resources least) {
        PriorityQueue<Cursor> cursors = new PriorityQueue<>(Comparator.comparing(Cursor::capacity, EMPTIEST_FIRST));
        groups.tailMap(groupOf(least), true).forEach((groupOf, capacities) -> {
            if (groupOf % WITH_GPUS >= magnitude(least)) {
                advance(capacities.iterator(), cursors);
            }
        });
        return Stream.iterate(
                        cursors.poll(),
                        cursor -> cursor != null
                                && cursor.capacity().free().cpus().millis()
                                        >= least.cpus().millis(),
                        cursor -> {
                            advance(cursor.rest(), cursors);
                            return cursors.poll();
                        })
                .map(Cursor::capacity);
    }

    private static void advance(Iterator<HostCapacity> capacities, PriorityQueue<Cursor> cursors) {
        if (capacities.hasNext()) {
            cursors.add(new Cursor(capacities.next(), capacities));
        }
    }
}
