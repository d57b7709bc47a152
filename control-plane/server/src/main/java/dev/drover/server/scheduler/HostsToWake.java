package dev.drover.server.scheduler;

import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Chooses the sleeping hosts that waiting work needs, and no more: those that are already waking are filled first. */
final class HostsToWake {
    static final int MOST_SHAPES = 100;

    private HostsToWake() {}

    /** Each group is of one shape, and fits on no host that is awake. */
    static List<Mail> wanted(Stream<Collection<Demand>> groups, HostCapacities known, long nowMillis) {
        List<HostCapacity> capacities = new ArrayList<>(known.sleepers());
        capacities.sort(Comparator.comparing(
                        (HostCapacity capacity) -> capacity.availability() != HostCapacity.Availability.WAKING)
                .thenComparing(HostCapacity::host));
        Map<String, Mail> mail = new LinkedHashMap<>();
        groups.forEach(group -> {
            for (Demand demand : group) {
                List<Integer> hosts = known.obstacle(demand.ticket(), demand.shape(), nowMillis)
                                .isPresent()
                        ? List.of()
                        : choose(demand, capacities, known);
                if (hosts.isEmpty()) {
                    break;
                }
                for (int index : hosts) {
                    HostCapacity capacity = capacities.get(index);
                    capacities.set(
                            index,
                            capacity.with(List.of(Occupant.proposed(
                                    demand.ticket(),
                                    capacity.shareOf(
                                            demand.shape(), demand.shape().tasksFittingIn(capacity.free())),
                                    0))));
                    if (capacity.availability() == HostCapacity.Availability.ASLEEP) {
                        mail.putIfAbsent(
                                capacity.host(),
                                new Mail(
                                        Address.host(capacity.host()),
                                        new LedgerCommand.WakeUp(
                                                "for " + demand.ticket().workload())));
                    }
                }
            }
        });
        return List.copyOf(mail.values());
    }

    private static List<Integer> choose(Demand demand, List<HostCapacity> sleepers, HostCapacities known) {
        PlacementRequest shape = demand.shape();

        IntSummaryStatistics awake = known.find(shape, capacity -> true)
                .limit(shape.mostNodes())
                .mapToInt(capacity -> shape.tasksFittingIn(capacity.free()))
                .summaryStatistics();
        List<Integer> chosen = new ArrayList<>();
        long room = awake.getSum();
        for (int index = 0;
                index < sleepers.size()
                        && (chosen.isEmpty()
                                || room < shape.taskCount()
                                || awake.getCount() + chosen.size() < shape.nodes());
                index++) {
            HostCapacity sleeper = sleepers.get(index);
            if (sleeper.hasRoomFor(shape)
                    && known.servesQueueOf(sleeper, shape)
                    && known.reserved.allows(sleeper, shape)
                    && known.refusals.mayAsk(sleeper, shape)) {
                chosen.add(index);
                room += shape.tasksFittingIn(sleeper.free());
            }
        }
        return chosen;
    }
}
