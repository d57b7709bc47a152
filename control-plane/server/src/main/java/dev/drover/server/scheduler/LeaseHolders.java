package dev.drover.server.scheduler;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.lockspace.LeaseUse;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Who has a slot for each lease, cluster-wide. Work that would only wait for the disk's "no" is kept in the queue, as is work
 * whose lease is on a silent host that may not be taken over.
 */
final class LeaseHolders {
    private final Map<String, List<Seat>> byLease = new HashMap<>();

    private record Seat(String host, Workload workload, LeaseUse use) {}

    void add(String host, Occupant occupant) {
        seats(host, occupant)
                .forEach(seat -> byLease.computeIfAbsent(seat.use().lease(), first -> new ArrayList<>())
                        .add(seat));
    }

    void remove(String host, Occupant occupant) {
        seats(host, occupant)
                .forEach(seat -> byLease.computeIfPresent(
                        seat.use().lease(), (lease, seats) -> seats.remove(seat) && seats.isEmpty() ? null : seats));
    }

    private static Stream<Seat> seats(String host, Occupant occupant) {
        return occupant.shape().wants().leases().stream()
                .map(use -> new Seat(host, occupant.ticket().workload(), use));
    }

    static boolean contend(PlacementRequest one, PlacementRequest other) {
        return one.wants().leases().stream()
                .anyMatch(use -> other.wants().leases().stream()
                        .anyMatch(rival -> use.lease().equals(rival.lease()) && !(use.shared() && rival.shared())));
    }

    /** For people: the first lease that work of this shape cannot have, and who has it. A VM that is to migrate waits for any rival that has a slot, which could take the lease during the move. */
    Optional<String> inTheWayOf(Workload work, PlacementRequest shape) {
        return shape.wants().leases().stream()
                .flatMap(use -> byLease.getOrDefault(use.lease(), List.of()).stream()
                        .filter(seat -> !use.shared() || !seat.use().shared()))
                .filter(seat -> !shape.wants().isMoving() || !seat.workload().equals(work))
                .findFirst()
                .map(seat -> "waiting for the lease " + seat.use().lease() + ", which " + seat.workload() + " has on "
                        + seat.host());
    }
}
