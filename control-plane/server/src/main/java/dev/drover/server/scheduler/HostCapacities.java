package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Match;
import dev.drover.server.dispatch.Misfit;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Queues;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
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
final class HostCapacities {
    private static final long LONG_CLOSED_MILLIS = Duration.ofMinutes(30).toMillis();

    final Limits limits = new Limits();
    final ReservedTimes reserved = new ReservedTimes(limits.fairShare::lineage);
    final LeaseHolders holders = new LeaseHolders();
    final Refusals refusals = new Refusals();

    private final Map<String, HostCapacity> reported = new HashMap<>();
    private final Map<String, List<Occupant>> promised = new HashMap<>();
    private final Map<String, HostCapacity> available = new TreeMap<>();
    private final Map<String, HostCapacity> sleepers = new HashMap<>();
    private final Map<String, Long> closedSince = new HashMap<>();
    private final OpenHosts openHosts = new OpenHosts();
    private final Ranks ranks = new Ranks(available);
    private final Map<String, String> hostsByQueue = new HashMap<>();

    /** The most that any host has had, which bounds how few free CPUs may still take a VM. */
    private double cpuOvercommit = 1;

    void follow(SchedulingRules rules, long nowMillis) {
        limits.follow(rules, all().stream().flatMap(capacity -> capacity.occupants().stream()), nowMillis);
        reserved.follow(rules, nowMillis);
        hostsByQueue.clear();
        rules.queues().forEach((name, queue) -> hostsByQueue.compute(name, (same, old) -> queue.requirements()));
    }

    /** Returns whether the host is new, or is not what it was. */
    boolean update(HostCapacity capacity, long nowMillis) {
        HostCapacity known = reported.get(capacity.host());
        if (known != null && known.revision() >= capacity.revision()) {
            return false;
        }
        if (known == null) {
            capacity.occupants().forEach(occupant -> limits.fairShare.rememberSinceStart(occupant, nowMillis));
        }
        reported.put(capacity.host(), capacity);
        closedSince.compute(
                capacity.host(),
                (host, since) -> capacity.availability() == HostCapacity.Availability.CLOSED
                        ? requireNonNullElse(since, nowMillis)
                        : null);
        sleepers.compute(
                capacity.host(),
                (host, old) -> capacity.availability() == HostCapacity.Availability.ASLEEP
                                || capacity.availability() == HostCapacity.Availability.WAKING
                        ? capacity
                        : null);
        cpuOvercommit = Math.max(cpuOvercommit, capacity.attributes().vms().cpuOvercommit());
        recompute(capacity.host(), nowMillis);
        return known == null || !known.attributes().equals(capacity.attributes());
    }

    /** The tickets that were proposed to this host, and that its capacity shows it to have granted. */
    List<Ticket> newlyGranted(HostCapacity capacity) {
        List<Occupant> proposed = promisedTo(capacity.host());
        if (proposed.isEmpty()) {
            return List.of();
        }
        Set<Ticket> tickets = proposed.stream().map(Occupant::ticket).collect(Collectors.toSet());
        return capacity.occupants().stream()
                .map(Occupant::ticket)
                .filter(tickets::contains)
                .toList();
    }

    void promise(String host, Occupant occupant, long nowMillis) {
        promisedTo(host).add(occupant);
        recompute(host, nowMillis);
    }

    void unpromise(String host, Ticket ticket, long nowMillis) {
        if (promisedTo(host).removeIf(occupant -> occupant.ticket().equals(ticket))) {
            recompute(host, nowMillis);
        }
    }

    void refused(String host, PlacementRequest shape, String why, long nowMillis) {
        of(host).ifPresent(capacity -> refusals.add(capacity, shape, why, nowMillis));
    }

    Optional<HostCapacity> of(String host) {
        return Optional.ofNullable(available.get(host));
    }

    Collection<HostCapacity> all() {
        return available.values();
    }

    List<HostCapacity> sleepers() {
        return List.copyOf(sleepers.values());
    }

    boolean anyHas(Resources needs) {
        return openHosts
                .near(HostAttributes.shared(needs, cpuOvercommit))
                .anyMatch(capacity -> capacity.free()
                        .covers(HostAttributes.shared(
                                needs, capacity.attributes().vms().cpuOvercommit())));
    }

    /** For people: what holds this work back on every host alike. */
    Optional<String> obstacle(Ticket ticket, PlacementRequest shape, long nowMillis) {
        return reserved.obstacle(shape)
                .or(() -> holders.inTheWayOf(ticket.workload(), shape))
                .or(() -> limits.inTheWayOf(ticket, shape, List.of(), nowMillis));
    }

    boolean servesQueueOf(HostCapacity capacity, PlacementRequest shape) {
        Queues in = shape.queues();
        return Match.meets(hostsByQueue.get(in.name()), capacity, shape)
                && (in.qos() == null || Match.meets(hostsByQueue.get(in.qos()), capacity, shape));
    }

    /** Whether it would be proposed here, as this capacity stands. */
    boolean takes(HostCapacity capacity, PlacementRequest shape) {
        return reserved.allows(capacity, shape)
                && capacity.takes(shape)
                && servesQueueOf(capacity, shape)
                && refusals.mayAsk(capacity, shape.whole());
    }

    /** Whether enough hosts could take it, once they were up and had room. Requirements may look at what is free, so both are tried. */
    boolean couldEverTake(PlacementRequest shape) {
        return couldEverTake(shape, all().stream());
    }

    /** A job that may only have a typo waits for a host that is rebooting, and not for one that may never be back. */
    boolean isWorthWaitingFor(PlacementRequest shape, long nowMillis) {
        return couldEverTake(
                shape,
                all().stream()
                        .filter(capacity -> shape.hasBeenTried()
                                ? nowMillis - closedSince.getOrDefault(capacity.host(), nowMillis) < LONG_CLOSED_MILLIS
                                : reserved.allowsOnceEmpty(capacity, shape)));
    }

    /** Whether the hosts that take work now would take it, once their jobs had ended. */
    boolean couldTakeOnceJobsEnd(PlacementRequest shape) {
        return !Division.of(
                        shape,
                        all().stream()
                                .filter(HostCapacity::open)
                                .map(capacity -> capacity.without(occupant -> !occupant.isVm()))
                                .filter(capacity -> takes(capacity, shape))
                                .map(capacity -> new Division.Part<>(capacity, shape.tasksFittingIn(capacity.free()))))
                .isEmpty();
    }

    private boolean couldEverTake(PlacementRequest shape, Stream<HostCapacity> hosts) {
        return !Division.of(
                        shape,
                        hosts.filter(capacity -> suits(capacity, shape)
                                        || (!capacity.occupants().isEmpty()
                                                && suits(capacity.without(occupant -> true), shape)))
                                .map(capacity -> new Division.Part<>(
                                        capacity,
                                        shape.tasksFittingIn(
                                                capacity.attributes().capacity()))))
                .isEmpty();
    }

    private boolean suits(HostCapacity capacity, PlacementRequest shape) {
        Misfit misfit = capacity.misfit(shape);
        return (misfit == null || misfit.passes()) && servesQueueOf(capacity, shape);
    }

    /** The tasks on each host that has already set room aside for this ticket, as after a proposal that only some granted. */
    Map<String, Integer> hostsHolding(Ticket ticket) {
        Map<String, Integer> held = new HashMap<>();
        all().forEach(capacity -> capacity.occupants().stream()
                .filter(occupant -> occupant.ticket().equals(ticket))
                .forEach(occupant -> held.put(capacity.host(), occupant.shape().tasksHere())));
        return held;
    }

    /** The hosts that take the shape: those of highest rank, and then the emptiest, since that lets starts overlap; or the fullest if it asks. */
    Stream<HostCapacity> find(PlacementRequest shape, Predicate<HostCapacity> allowed) {
        Stream<HostCapacity> candidates = shape.host() != null
                ? of(shape.host()).stream()
                : openHosts.near(
                        shape.kind() == Workload.Kind.VM
                                ? HostAttributes.shared(shape.needs(), cpuOvercommit)
                                : shape.needs());
        Predicate<HostCapacity> taker = capacity -> takes(capacity, shape) && allowed.test(capacity);
        Stream<HostCapacity> takers = candidates.filter(taker);
        if (shape.wants().rank() != null || shape.wants().pack()) {
            List<HostCapacity> some = takers.limit(Ranks.FEW + 1).toList();
            takers = some.size() <= Ranks.FEW
                    ? Ranks.bestFirst(some, shape)
                    : ranks.bestFirst(shape).filter(taker);
        }
        return takers;
    }

    private List<Occupant> promisedTo(String host) {
        return promised.computeIfAbsent(host, unused -> new ArrayList<>());
    }

    /** A promise that the host's own word already includes is not counted again. */
    private void recompute(String host, long nowMillis) {
        ranks.changed(host);
        HostCapacity said = requireNonNull(reported.get(host));
        Set<Ticket> granted = said.occupants().stream().map(Occupant::ticket).collect(Collectors.toSet());
        HostCapacity capacity = said.with(promisedTo(host).stream()
                .filter(occupant -> !granted.contains(occupant.ticket()))
                .toList());
        HostCapacity old = available.put(host, capacity);
        Map<Ticket, Occupant> gone = new HashMap<>();
        if (old != null) {
            openHosts.remove(old);
            old.occupants().forEach(occupant -> gone.put(occupant.ticket(), occupant));
        }
        for (Occupant occupant : capacity.occupants()) {
            Occupant was = gone.get(occupant.ticket());
            // A grant can differ from its proposal, and a walltime can change.
            if (was != null
                    && was.endMillis() == occupant.endMillis()
                    && was.shape().needs().equals(occupant.shape().needs())) {
                gone.remove(occupant.ticket());
            } else {
                limits.change(occupant, 1, nowMillis);
                holders.add(host, occupant);
            }
        }
        gone.values().forEach(occupant -> {
            limits.change(occupant, -1, nowMillis);
            holders.remove(host, occupant);
        });
        if (capacity.open()) {
            openHosts.add(capacity);
        }
    }
}
