package dev.drover.server.scheduler;

import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Shape;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/** The demand that has no proposal out, as one queue for each shape, so that a decision never walks the whole line. */
final class Backlog {
    /** Ids are numbers, so among those of one instant a shorter id is an earlier one. */
    static final Comparator<Demand> OLDEST_FIRST = Comparator.comparing(Demand::since)
            .thenComparing(demand -> demand.ticket().workload().kind())
            .thenComparingInt(demand -> demand.ticket().workload().id().length())
            .thenComparing(demand -> demand.ticket().workload().id());

    private final Map<Shape, NavigableSet<Demand>> queues = new HashMap<>();

    void add(Demand demand) {
        queues.computeIfAbsent(demand.shape(), shape -> new TreeSet<>(OLDEST_FIRST))
                .add(demand);
    }

    void remove(Demand demand) {
        queues.computeIfPresent(
                demand.shape(), (shape, queue) -> queue.remove(demand) && queue.isEmpty() ? null : queue);
    }

    Optional<Demand> head(Shape shape) {
        return Optional.ofNullable(queues.get(shape)).map(NavigableSet::first);
    }

    Collection<Shape> shapes() {
        return queues.keySet();
    }
}
