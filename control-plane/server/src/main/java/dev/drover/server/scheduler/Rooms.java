package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.Room;
import dev.drover.server.dispatch.Shape;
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
    private final Map<String, Resources> promised = new HashMap<>();
    private final Map<String, Room> sleepers = new HashMap<>();
    private final Refusals refusals;
    private final NavigableSet<Room> emptiestFirst = new TreeSet<>(
            Comparator.comparingLong((Room room) -> -room.free().cpus().millis())
                    .thenComparing(Room::host));

    Rooms(Refusals refusals) {
        this.refusals = refusals;
    }

    void update(Room room) {
        Room known = reported.get(room.host());
        if (known == null || known.revision() < room.revision()) {
            reindex(room.host(), () -> reported.put(room.host(), room));
            sleepers.compute(
                    room.host(),
                    (host, old) -> room.door() == Room.Door.ASLEEP || room.door() == Room.Door.WAKING ? room : null);
        }
    }

    void promise(String host, Resources needs) {
        reindex(host, () -> promised.merge(host, needs, Resources::plus));
    }

    void unpromise(String host, Resources needs) {
        promise(host, Resources.NONE.minus(needs));
    }

    void refused(String host, Shape shape, String why, long nowMillis) {
        available(host).ifPresent(room -> refusals.add(room, shape, why, nowMillis));
    }

    List<Room> sleepers() {
        return List.copyOf(sleepers.values());
    }

    boolean anyHas(Resources needs) {
        return emptiestFirst.stream()
                .takeWhile(room -> room.free().cpus().millis() >= needs.cpus().millis())
                .anyMatch(room -> room.free().covers(needs));
    }

    /** The emptiest host that takes the shape. Spreading the work lets starts overlap. */
    Optional<String> find(Shape shape) {
        Stream<Room> candidates = shape.host() == null ? emptiestFirst.stream() : available(shape.host()).stream();
        return candidates
                .takeWhile(room ->
                        room.free().cpus().millis() >= shape.needs().cpus().millis())
                .filter(room -> room.takes(shape) && refusals.mayAsk(room, shape))
                .findFirst()
                .map(Room::host);
    }

    /** Why work of this shape is waiting, for people. */
    String explain(Shape shape) {
        List<Room> suited =
                reported.values().stream().filter(room -> room.suits(shape)).toList();
        String needs = shape.needs().describe();
        Optional<String> refusal = suited.stream()
                .filter(Room::open)
                .flatMap(room ->
                        refusals.why(room, shape).map(why -> room.host() + " will not start it, as " + why).stream())
                .findFirst();
        Optional<Room> waking =
                suited.stream().filter(room -> room.door() == Room.Door.WAKING).findFirst();
        if (waking.isPresent()) {
            return "waiting for " + waking.get().host() + " to wake";
        } else if (suited.stream()
                .anyMatch(room -> room.open()
                        && !room.setAside().contains(shape.kind())
                        && refusals.why(room, shape).isEmpty())) {
            return "waiting for " + needs + " to come free" + (shape.host() == null ? "" : " on " + shape.host());
        } else if (refusal.isPresent()) {
            return refusal.get();
        } else if (suited.stream().anyMatch(Room::open)) {
            return "the hosts that could take it are set aside, as their launches keep failing";
        } else if (suited.stream().anyMatch(room -> room.door() == Room.Door.OWNED)) {
            return "the hosts that could take it are in use by their owners";
        } else if (!suited.isEmpty()) {
            return "the hosts that could take it are draining, or not up";
        } else if (shape.host() != null) {
            return shape.host() + ", which has its disks, cannot run it";
        } else if (reported.isEmpty()) {
            return "there are no hosts";
        } else if (shape.kind() == Workload.Kind.VM
                && reported.values().stream().noneMatch(Room::runsVms)) {
            return "no host runs VMs; host show says why";
        }
        return "no host is big enough for " + needs;
    }

    private Optional<Room> available(String host) {
        return Optional.ofNullable(reported.get(host))
                .map(room -> room.less(promised.getOrDefault(host, Resources.NONE)));
    }

    private void reindex(String host, Runnable change) {
        available(host).ifPresent(emptiestFirst::remove);
        change.run();
        available(host).filter(Room::open).ifPresent(emptiestFirst::add);
    }
}
