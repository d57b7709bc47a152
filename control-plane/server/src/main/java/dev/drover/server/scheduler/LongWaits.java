package dev.drover.server.scheduler;

import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Ticket;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the work that has been at the head of its owner's line for a day, which then goes before other users' work of its account. A large job
 * might never come first otherwise, since its owner's smaller jobs keep passing it and using up that owner's share.
 */
final class LongWaits {
    private static final long LONG_MILLIS = Duration.ofDays(1).toMillis();

    private Map<Ticket, Long> atTheHeadSince = Map.of();

    void review(Stream<Demand> firstOfEachLine, long nowMillis) {
        Map<Ticket, Long> known = atTheHeadSince;
        atTheHeadSince = firstOfEachLine
                .map(Demand::ticket)
                .collect(Collectors.toMap(ticket -> ticket, ticket -> known.getOrDefault(ticket, nowMillis)));
    }

    /** By how much it is over; not above 0 for any other. */
    long overdueMillis(Demand demand, long nowMillis) {
        return nowMillis - atTheHeadSince.getOrDefault(demand.ticket(), nowMillis) - LONG_MILLIS;
    }
}
