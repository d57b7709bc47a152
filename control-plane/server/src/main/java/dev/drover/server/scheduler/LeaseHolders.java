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
    private final Map<String, List<Holder>> byLease = new HashMap<>();

    private record Holder(String host, Workload workload, LeaseUse use) {}

    void add(String host, Occupant occupant) {
        holders(host, occupant)
                .forEach(holder -> byLease.computeIfAbsent(holder.use().lease(), first -> new ArrayList<>())
                        .add(holder));
    }

    void remove(String host, Occupant occupant) {
        holders(host, occupant)
                .forEach(holder -> byLease.computeIfPresent(
                        holder.use().lease(),
                        (lease, holders) -> holders.remove(holder) && holders.isEmpty() ? null : holders));
    }

    private static Stream<Holder> holders(String host, Occupant occupant) {
        return occupant.shape().wants().leases().stream()
                .map(use -> new Holder(host, occupant.ticket().workload(), use));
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
                        .filter(holder -> !use.shared() || !holder.use().shared()))
                .filter(holder -> !shape.isMoving() || !holder.workload().equals(work))
                .findFirst()
                .map(holder -> "waiting for the lease " + holder.use().lease() + ", which " + holder.workload()
                        + " has on " + holder.host());
    }
}
