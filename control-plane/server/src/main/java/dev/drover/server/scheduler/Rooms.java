package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.Match;
import dev.drover.server.dispatch.Room;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Traits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Each host's room, less what has been proposed to it and not yet answered, indexed by free CPUs. */
final class Rooms {
    private final Map<String, Room> reported = new HashMap<>();
    private final Map<String, List<Shape>> promised = new HashMap<>();
    private final Map<String, Room> available = new HashMap<>();
    private final Map<String, Room> sleepers = new HashMap<>();
    private final NavigableSet<Room> emptiestFirst = new TreeSet<>(Comparator.comparingLong((Room room) -> -room.free().cpus().millis()).thenComparing(Room::host));
    private final Refusals refusals;

    /** The most that any host has had, which bounds how few free CPUs may still take a VM. */
    private double cpuOvercommit = 1;

    Rooms(Refusals refusals) { this.refusals = refusals; }

    void update(Room room) {
        Room known = reported.get(room.host());
        if (known == null || known.revision() < room.revision()) {
            reported.put(room.host(), room);
            sleepers.compute(room.host(), (host, old) -> room.door() == Room.Door.ASLEEP || room.door() == Room.Door.WAKING ? room : null);
            cpuOvercommit = Math.max(cpuOvercommit, room.traits().vms().cpuOvercommit());
            reckon(room.host());
        }
    }

    void promise(String host, Shape shape) {
        promisedTo(host).add(shape);
        index(requireNonNull(available.get(host)).with(shape));
    }

    void unpromise(String host, Shape shape) {
        promisedTo(host).remove(shape);
        reckon(host);
    }

    void refused(String host, Shape shape, String why, long nowMillis) {
        Optional.ofNullable(available.get(host)).ifPresent(room -> refusals.add(room, shape, why, nowMillis));
    }

    List<Room> sleepers() { return List.copyOf(sleepers.values()); }

    Collection<Room> all() { return available.values(); }

    boolean anyHas(Resources needs) {
        return withCpusFor(Traits.shared(needs, cpuOvercommit)).anyMatch(room -> room.free().covers(Traits.shared(needs, room.traits().vms().cpuOvercommit())));
    }

    /** Of the hosts of highest rank that take the shape, the emptiest, since that lets starts overlap; or the fullest if it asks. */
    Optional<String> find(Shape shape) {
        Stream<Room> candidates = shape.host() != null
                ? Stream.ofNullable(available.get(shape.host()))
                : withCpusFor(shape.kind() == Workload.Kind.VM ? Traits.shared(shape.needs(), cpuOvercommit) : shape.needs());
        Stream<Room> takers = candidates.filter(room -> room.takes(shape) && refusals.mayAsk(room, shape));
        if (shape.wants().rank() == null && !shape.wants().pack()) {
            return takers.findFirst().map(Room::host);
        }
        int towardsEmpty = shape.wants().pack() ? -1 : 1;
        return takers.map(room -> new Bid(room.host(), Match.rank(room, shape), towardsEmpty * room.free().cpus().millis()))
                .max(Comparator.comparingDouble(Bid::rank).thenComparingLong(Bid::liking).thenComparing(Bid::host, Comparator.reverseOrder()))
                .map(Bid::host);
    }

    private record Bid(String host, double rank, long liking) {}

    private Stream<Room> withCpusFor(Resources least) {
        return emptiestFirst.stream().takeWhile(room -> room.free().cpus().millis() >= least.cpus().millis());
    }

    private List<Shape> promisedTo(String host) { return promised.computeIfAbsent(host, unused -> new ArrayList<>()); }

    private void reckon(String host) {
        Room room = requireNonNull(reported.get(host));
        for (Shape shape : promisedTo(host)) { room = room.with(shape); }
        index(room);
    }

    private void index(Room room) {
        Optional.ofNullable(available.put(room.host(), room)).ifPresent(emptiestFirst::remove);
        if (room.open()) { emptiestFirst.add(room); }
    }
}