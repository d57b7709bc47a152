package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Ticket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Room that is kept for work which is blocked: for the first in line, until it starts, and for each that is preempting. Other work
 * may use it only if that cannot delay the holder.
 */
final class Reservations {
    private static final int MOST = 256;

    /** A job with no walltime may never end. After this long, and twice as long each time, the first in line tries other hosts. */
    private static final long FIRST_PATIENCE_MILLIS = 15 * 60_000;

    private final Map<Ticket, Reservation> byTicket = new LinkedHashMap<>();
    private final Map<String, List<Reservation>> byHost = new HashMap<>();
    private @Nullable Reservation first;

    record Reservation(Demand demand, List<Opening> openings, boolean preempts, long madeMillis, long patienceMillis) {
        long startMillis() {
            return openings.stream().mapToLong(Opening::atMillis).max().orElseThrow();
        }

        Opening on(String host) {
            return openings.stream()
                    .filter(opening -> opening.host().equals(host))
                    .findFirst()
                    .orElseThrow();
        }

        boolean hasStalled(long nowMillis) {
            return !preempts && startMillis() == Occupant.UNKNOWN && nowMillis > madeMillis + patienceMillis;
        }

        /** It keeps its hosts, but the next in line may now have others. */
        boolean hasSteppedAside() {
            return patienceMillis > FIRST_PATIENCE_MILLIS && startMillis() == Occupant.UNKNOWN;
        }

        Reservation movedTo(List<Opening> others, long nowMillis) {
            return new Reservation(demand, others.isEmpty() ? openings : others, false, nowMillis, 2 * patienceMillis);
        }

        /** Whether this occupant is gone by the start, or else the start waits for it. */
        boolean countsOn(String host, Occupant occupant) {
            return on(host).awaited().contains(occupant.ticket())
                    || (startMillis() != Occupant.UNKNOWN && occupant.endMillis() <= startMillis());
        }
    }

    Reservation add(Demand demand, List<Opening> openings, boolean preempts, long nowMillis) {
        return add(new Reservation(demand, openings, preempts, nowMillis, FIRST_PATIENCE_MILLIS));
    }

    Reservation add(Reservation reservation) {
        byTicket.put(reservation.demand().ticket(), reservation);
        reservation
                .openings()
                .forEach(opening -> byHost.computeIfAbsent(opening.host(), host -> new ArrayList<>())
                        .add(reservation));
        first = reservation.preempts() || reservation.hasSteppedAside() ? first : reservation;
        return reservation;
    }

    void remove(Ticket ticket) {
        Reservation gone = byTicket.remove(ticket);
        if (gone != null) {
            gone.openings()
                    .forEach(opening -> byHost.computeIfPresent(
                            opening.host(), (host, all) -> all.remove(gone) && all.isEmpty() ? null : all));
            first = gone.equals(first) ? null : first;
        }
    }

    Optional<Reservation> of(Ticket ticket) {
        return Optional.ofNullable(byTicket.get(ticket));
    }

    Optional<Reservation> ofFirstInLine() {
        return Optional.ofNullable(first);
    }

    List<Reservation> all() {
        return List.copyOf(byTicket.values());
    }

    /** Whether work of this rank or a higher one already waits for jobs to end there. */
    boolean isAwaited(String host, PlacementRequest shape, SchedulingRules rules) {
        return byHost.getOrDefault(host, List.of()).stream()
                .anyMatch(reservation ->
                        !reservation.preempts() && rank(reservation, rules) >= rules.rank(shape.queue()));
    }

    boolean isFull() {
        return byTicket.size() >= MOST;
    }

    /** The reservation that this newcomer could delay, if any. It heeds those of its own rank unless it has one there itself, and all that are higher. */
    Optional<Reservation> delayedBy(Occupant newcomer, HostCapacity capacity, SchedulingRules rules) {
        List<Reservation> heeded = heededOn(capacity.host(), newcomer.ticket(), newcomer.shape(), rules);
        if (heeded.isEmpty()) {
            return Optional.empty();
        }
        HostCapacity after = capacity.with(List.of(newcomer));
        boolean goneInTime = heeded.stream().allMatch(reservation -> reservation.countsOn(capacity.host(), newcomer));
        return goneInTime || leavesEnough(after, heeded) ? Optional.empty() : Optional.of(heeded.get(0));
    }

    /** The room as it will be once each reservation that this work must heed, or share with, has been taken up. */
    HostCapacity settled(HostCapacity capacity, PlacementRequest shape, SchedulingRules rules) {
        HostCapacity later = capacity;
        for (Reservation reservation : byHost.getOrDefault(capacity.host(), List.of())) {
            if (reservation.preempts() || rank(reservation, rules) >= rules.rank(shape.queue())) {
                Set<Ticket> awaited = reservation.on(capacity.host()).awaited();
                later = later.without(occupant -> reservation.preempts() && awaited.contains(occupant.ticket()))
                        .with(List.of(Occupant.proposed(
                                reservation.demand().ticket(),
                                reservation.on(capacity.host()).share(),
                                0)));
            }
        }
        return later;
    }

    private List<Reservation> heededOn(String host, Ticket ticket, PlacementRequest shape, SchedulingRules rules) {
        List<Reservation> here = byHost.getOrDefault(host, List.of());
        boolean hasOne = here.stream()
                .anyMatch(reservation -> reservation.demand().ticket().equals(ticket));
        int least = rules.rank(shape.queue()) + (hasOne ? 1 : 0);
        return here.stream()
                .filter(reservation -> rank(reservation, rules) >= least)
                .toList();
    }

    private static int rank(Reservation reservation, SchedulingRules rules) {
        return rules.rank(reservation.demand().shape().queue());
    }

    private static boolean leavesEnough(HostCapacity capacity, List<Reservation> holders) {
        Resources left = capacity.free()
                .plus(capacity.taken(occupant ->
                        holders.stream().anyMatch(reservation -> reservation.countsOn(capacity.host(), occupant))));
        for (Reservation reservation : holders) {
            left = left.minus(
                    capacity.attributes().charge(reservation.on(capacity.host()).share()));
        }
        return left.covers(Resources.NONE);
    }
}
