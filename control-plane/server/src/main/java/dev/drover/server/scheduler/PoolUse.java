package dev.drover.server.scheduler;

import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the work that has slots takes from the pools. It only spares a slot that would wait: the pools' owner has the last word. */
final class PoolUse {
    private final Map<Workload, Integer> holders = new HashMap<>();
    private final Map<String, Long> used = new HashMap<>();
    private final Map<String, Long> usedByVms = new HashMap<>();
    private SchedulerCommand.PoolsChanged sizes = new SchedulerCommand.PoolsChanged(0, Map.of());

    void follow(SchedulerCommand.PoolsChanged next) {
        sizes = next.revision() > sizes.revision() ? next : sizes;
    }

    /** Work is counted once, however many slots it has. */
    void change(Occupant occupant, int sign) {
        Map<String, Long> counts = occupant.shape().wants().fromPools();
        if (counts.isEmpty()) {
            return;
        }
        Integer slots =
                holders.merge(occupant.ticket().workload(), sign, (had, more) -> had + more == 0 ? null : had + more);
        if (slots == null || (sign > 0 && slots == 1)) {
            counts.forEach((name, count) -> {
                used.merge(name, sign * count, Long::sum);
                usedByVms.merge(name, occupant.isVm() ? sign * count : 0, Long::sum);
            });
        }
    }

    List<Limit> on(Workload work, PlacementRequest shape) {
        if (shape.wants().pools() == null || holders.containsKey(work)) {
            return List.of();
        }
        return shape.wants().fromPools().entrySet().stream()
                .map(asked -> {
                    String name = asked.getKey();
                    long most = sizes.counts().getOrDefault(name, 0L);
                    long taken = used.getOrDefault(name, 0L);
                    return new Limit(
                            "pool " + name,
                            true,
                            most,
                            taken,
                            usedByVms.getOrDefault(name, 0L),
                            asked.getValue(),
                            () -> "waiting for " + asked.getValue() + " of the resource " + name + ", which has "
                                    + Math.max(0, most - taken) + " of " + most + " free");
                })
                .toList();
    }
}
