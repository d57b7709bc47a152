package dev.drover.server.scheduler;

import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Ticket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The waiting work whose turn it is at each shared limit, such as a pool. Other work must leave what that needs, or small
 * jobs would take each part as it came free. A turn lasts until its work starts, and only work of a higher queue passes it.
 */
final class Turns {
    private final Map<String, List<Turn>> byLimit = new HashMap<>();
    private final Map<Ticket, Demand> holders = new LinkedHashMap<>();

    private record Turn(Workload work, int rank, long asked) {}

    void give(Demand demand, int rank, List<Limit> limits) {
        List<Limit> shared = limits.stream().filter(Limit::shared).toList();
        if (!shared.isEmpty() && holders.putIfAbsent(demand.ticket(), demand) == null) {
            shared.forEach(limit -> byLimit.computeIfAbsent(limit.key(), first -> new ArrayList<>())
                    .add(new Turn(demand.ticket().workload(), rank, limit.asked())));
        }
    }

    void end(Ticket ticket) {
        if (holders.remove(ticket) != null) {
            byLimit.values()
                    .removeIf(
                            turns -> turns.removeIf(turn -> turn.work().equals(ticket.workload())) && turns.isEmpty());
        }
    }

    List<Demand> holders() {
        return List.copyOf(holders.values());
    }

    /** The work that this would leave short. Of two that have turns, only the later heeds the earlier. */
    Optional<Workload> passedBy(Workload work, int rank, Limit limit) {
        List<Turn> ahead = byLimit.getOrDefault(limit.key(), List.of()).stream()
                .takeWhile(turn -> !turn.work().equals(work))
                .filter(turn -> turn.rank() >= rank)
                .toList();
        return limit.asked() > 0
                        && limit.used()
                                        + limit.asked()
                                        + ahead.stream().mapToLong(Turn::asked).sum()
                                > limit.most()
                ? ahead.stream().findFirst().map(Turn::work)
                : Optional.empty();
    }
}
