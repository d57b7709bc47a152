package dev.drover.server.scheduler;

import static java.util.Objects.requireNonNull;

import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where work stands in line, and when it would start if all that is ahead of it took its whole walltime. */
public record Forecast(
        @Nullable Integer placeInLine, @Nullable Instant startAt) {
    public static final Forecast NONE = new Forecast(null, null);

    private static final int LONGEST_LINE = 10_000;

    /** Bounds what one question costs the scheduler: so many looks at a host. */
    private static final int MOST_LOOKS = 20_000;

    static Forecast of(
            @Nullable Demand demand,
            QueueOrder line,
            HostCapacities capacities,
            PlannedStarts plannedStarts,
            long nowMillis) {
        if (demand == null || !capacities.couldEverTake(demand.shape())) {
            return NONE;
        }
        List<Demand> ahead = new ArrayList<>(plannedStarts.all().stream()
                .map(PlannedStarts.PlannedStart::demand)
                .takeWhile(other -> !other.equals(demand))
                .toList());
        Optional<PlannedStarts.PlannedStart> own = plannedStarts.of(demand.ticket());
        if (own.isPresent()) {
            return new Forecast(
                    ahead.size() + 1, time(Math.max(nowMillis, own.get().startMillis())));
        }
        ahead.addAll(line.aheadOf(demand, LONGEST_LINE));
        boolean foreseeable = (long) ahead.size() * capacities.all().size() <= MOST_LOOKS
                && capacities
                        .obstacle(demand.ticket(), demand.shape(), nowMillis)
                        .isEmpty();
        return new Forecast(
                ahead.size() >= LONGEST_LINE ? null : ahead.size() + 1,
                foreseeable ? time(start(ahead, demand, capacities, nowMillis)) : null);
    }

    private static long start(List<Demand> ahead, Demand demand, HostCapacities capacities, long nowMillis) {
        Map<String, HostCapacity> future = new HashMap<>();
        Map<String, Long> notBefore = new HashMap<>();
        capacities.all().forEach(capacity -> future.put(capacity.host(), capacity));
        long start = Occupant.UNKNOWN;
        for (Demand next : Stream.concat(ahead.stream(), Stream.of(demand)).toList()) {
            List<Opening> openings = Opening.byWaiting(
                    future.values().stream(),
                    next.shape(),
                    capacity -> capacities.takes(capacity, next.shape()),
                    nowMillis);
            start = openings.stream()
                    .mapToLong(opening -> Math.max(opening.atMillis(), notBefore.getOrDefault(opening.host(), 0L)))
                    .max()
                    .orElse(Occupant.UNKNOWN);
            for (Opening opening : start == Occupant.UNKNOWN ? List.<Opening>of() : openings) {
                notBefore.put(opening.host(), start);
                future.put(
                        opening.host(),
                        requireNonNull(future.get(opening.host()))
                                .without(occupant -> opening.awaited().contains(occupant.ticket()))
                                .with(List.of(Occupant.proposed(next.ticket(), opening.share(), start))));
            }
        }
        return start;
    }

    private static @Nullable Instant time(long millis) {
        return millis == Occupant.UNKNOWN ? null : Instant.ofEpochMilli(millis);
    }
}
