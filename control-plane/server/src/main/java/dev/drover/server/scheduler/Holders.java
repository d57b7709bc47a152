package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.server.dispatch.Room;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Tenants;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Who has a slot for each lease, cluster-wide. Work that would only wait for the disk's "no" is kept in the queue, as is work
 * whose lease is on a silent host that may not be taken over.
 */
final class Holders {
private final Map<String, List<Seat>> byLease = new HashMap<>();

private record Seat(String host, Tenants.Holder holder) {}

void add(Room room) { room.tenants().holders().forEach(holder -> byLease.computeIfAbsent(holder.use().lease(), first -> new ArrayList<>()).add(new Seat(room.host(), holder))); }

void remove(Room room) {
 for (Tenants.Holder holder : room.tenants().holders()) {
  byLease.computeIfPresent(holder.use().lease(), (lease, seats) -> { seats.remove(new Seat(room.host(), holder)); return seats.isEmpty() ? null : seats; }); } }

/** For people: the first lease that work of this shape cannot have, and who has it. */
Optional<String> inTheWayOf(Shape shape) {
 return shape.wants().isMoving() ? Optional.empty() : shape.wants().leases().stream()
  .flatMap(use -> byLease.getOrDefault(use.lease(), List.of()).stream().filter(seat -> !use.shared() || !seat.holder().use().shared()))
  .findFirst().map(seat -> "waiting for the lease " + seat.holder().use().lease() + ", which " + requireNonNullElse(seat.holder().workload(), "other work") + " has on " + seat.host()); }
}