package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.Match;
import dev.drover.server.dispatch.Misfit;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.Room;
import dev.drover.server.dispatch.Rules;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.Traits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Each host's room, less what has been proposed to it and not yet answered, indexed by free CPUs; and who has what on them. */
final class Rooms {
    final Accounts accounts = new Accounts();
    final Holders holders = new Holders();
    final Refusals refusals = new Refusals();

    private final Map<String, Room> reported = new HashMap<>();
    private final Map<String, List<Occupant>> promised = new HashMap<>();
    private final Map<String, Room> available = new TreeMap<>();
    private final Map<String, Room> sleepers = new HashMap<>();
    private final Vacancies vacancies = new Vacancies();
    private final Map<String, String> hostsByQueue = new HashMap<>();

    /** The most that any host has had, which bounds how few free CPUs may still take a VM. */
    private double cpuOvercommit = 1;

    private record Bid(Room room, double rank, long liking) {}

    void follow(Rules rules) {
        accounts.follow(rules);
        hostsByQueue.clear();
        rules.queues().forEach((name, queue) -> hostsByQueue.compute(name, (same, old) -> queue.requirements()));
    }

    /** Returns whether the host is new, or is not what it was. */
    boolean update(Room room, long nowMillis) {
        Room known = reported.get(room.host());
        if (known != null && known.revision() >= room.revision()) {
            return false;
        }
        if (known == null) {
            room.occupants().forEach(occupant -> accounts.rememberSinceStart(occupant, nowMillis));
        }
        reported.put(room.host(), room);
        sleepers.compute(
                room.host(),
                (host, old) -> room.door() == Room.Door.ASLEEP || room.door() == Room.Door.WAKING ? room : null);
        cpuOvercommit = Math.max(cpuOvercommit, room.traits().vms().cpuOvercommit());
        reckon(room.host(), nowMillis);
        return known == null || !known.traits().equals(room.traits());
    }

    /** The tickets that were proposed to this host, and that the room shows it to have granted. */
    List<Ticket> newlyGranted(Room room) {
        List<Occupant> proposed = promisedTo(room.host());
        if (proposed.isEmpty()) {
            return List.of();
        }
        Set<Ticket> tickets = proposed.stream().map(Occupant::ticket).collect(Collectors.toSet());
        return room.occupants().stream()
                .map(Occupant::ticket)
                .filter(tickets::contains)
                .toList();
    }

    void promise(String host, Occupant occupant, long nowMillis) {
        promisedTo(host).add(occupant);
        reckon(host, nowMillis);
    }

    void unpromise(String host, Ticket ticket, long nowMillis) {
        if (promisedTo(host).removeIf(occupant -> occupant.ticket().equals(ticket))) {
            reckon(host, nowMillis);
        }
    }

    void refused(String host, Shape shape, String why, long nowMillis) {
        of(host).ifPresent(room -> refusals.add(room, shape, why, nowMillis));
    }

    Optional<Room> of(String host) {
        return Optional.ofNullable(available.get(host));
    }

    Collection<Room> all() {
        return available.values();
    }

    List<Room> sleepers() {
        return List.copyOf(sleepers.values());
    }

    boolean anyHas(Resources needs) {
        return vacancies
                .near(Traits.shared(needs, cpuOvercommit))
                .anyMatch(room -> room.free()
                        .covers(Traits.shared(needs, room.traits().vms().cpuOvercommit())));
    }

    /** For people: what holds this work back on every host alike. */
    Optional<String> obstacle(Ticket ticket, Shape shape) {
        return holders.inTheWayOf(ticket.workload(), shape)
                .or(() -> accounts.limitInTheWayOf(ticket, shape, List.of()));
    }

    boolean servesQueueOf(Room room, Shape shape) {
        return Match.meets(hostsByQueue.get(shape.queue()), room, shape);
    }

    /** Whether it would be proposed here, as the room stands. */
    boolean takes(Room room, Shape shape) {
        return room.takes(shape) && servesQueueOf(room, shape) && refusals.mayAsk(room, shape);
    }

    /** Whether enough hosts could take it, once they were up and had room. Requirements may look at what is free, so both are tried. */
    boolean couldEverTake(Shape shape) {
        return all().stream()
                        .filter(room -> suits(room, shape)
                                || (!room.occupants().isEmpty() && suits(room.without(occupant -> true), shape)))
                        .limit(shape.nodes())
                        .count()
                == shape.nodes();
    }

    private boolean suits(Room room, Shape shape) {
        Misfit misfit = room.misfit(shape);
        return (misfit == null || misfit.passes()) && servesQueueOf(room, shape);
    }

    /** The hosts that have already set room aside for this ticket, as after a proposal that only some of them granted. */
    List<String> seating(Ticket ticket) {
        return all().stream()
                .filter(room -> room.occupants().stream()
                        .anyMatch(occupant -> occupant.ticket().equals(ticket)))
                .map(Room::host)
                .toList();
    }

    /** Up to so many of the hosts that take the shape: those of highest rank, and then the emptiest, since that lets starts overlap; or the fullest if it asks. */
    List<String> find(Shape shape, int count, Predicate<Room> allowed) {
        Stream<Room> candidates = shape.host() != null
                ? of(shape.host()).stream()
                : vacancies.near(
                        shape.kind() == Workload.Kind.VM ? Traits.shared(shape.needs(), cpuOvercommit) : shape.needs());
        Stream<Room> takers = candidates.filter(room -> takes(room, shape) && allowed.test(room));
        if (shape.wants().rank() != null || shape.wants().pack()) {
            int towardsEmpty = shape.wants().pack() ? -1 : 1;
            takers = takers.map(room -> new Bid(
                            room,
                            Match.rank(room, shape),
                            towardsEmpty * room.free().cpus().millis()))
                    .sorted(Comparator.comparingDouble(Bid::rank)
                            .thenComparingLong(Bid::liking)
                            .reversed())
                    .map(Bid::room);
        }
        return takers.limit(count).map(Room::host).toList();
    }

    private List<Occupant> promisedTo(String host) {
        return promised.computeIfAbsent(host, unused -> new ArrayList<>());
    }

    /** A promise that the host's own word already includes is not counted again. */
    private void reckon(String host, long nowMillis) {
        Room said = requireNonNull(reported.get(host));
        Set<Ticket> granted = said.occupants().stream().map(Occupant::ticket).collect(Collectors.toSet());
        Room room = said.with(promisedTo(host).stream()
                .filter(occupant -> !granted.contains(occupant.ticket()))
                .toList());
        Room old = available.put(host, room);
        Map<Ticket, Occupant> gone = new HashMap<>();
        if (old != null) {
            vacancies.remove(old);
            old.occupants().forEach(occupant -> gone.put(occupant.ticket(), occupant));
        }
        for (Occupant occupant : room.occupants()) {
            if (gone.remove(occupant.ticket()) == null) {
                accounts.add(occupant, nowMillis);
                holders.add(host, occupant);
            }
        }
        gone.values().forEach(occupant -> {
            accounts.remove(occupant, nowMillis);
            holders.remove(host, occupant);
        });
        if (room.open()) {
            vacancies.add(room);
        }
    }
}
