package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.Shape;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The demand that has no proposal out, as one queue for each shape, so that a decision never walks the whole line. */
final class Backlog {
    /** Ids are numbers, so among those of one instant a shorter id is an earlier one. */
    private static final Comparator<Demand> OLDEST_FIRST = Comparator.comparing(Demand::since)
            .thenComparing(demand -> demand.ticket().workload().kind())
            .thenComparingInt(demand -> demand.ticket().workload().id().length())
            .thenComparing(demand -> demand.ticket().workload().id());

    private final Map<Shape, NavigableSet<Demand>> queues = new HashMap<>();
    private final NavigableSet<Demand> heads = new TreeSet<>(OLDEST_FIRST);
    private final NavigableSet<Demand> headsByCpus =
            headsBy(needs -> needs.cpus().millis());
    private final NavigableSet<Demand> headsByMemory = headsBy(Resources::memoryBytes);
    private final NavigableSet<Demand> headsByGpus = headsBy(Resources::gpus);
    private final List<NavigableSet<Demand>> indexes = List.of(heads, headsByCpus, headsByMemory, headsByGpus);

    private static NavigableSet<Demand> headsBy(ToLongFunction<Resources> need) {
        return new TreeSet<>(Comparator.comparingLong(
                        (Demand demand) -> need.applyAsLong(demand.shape().needs()))
                .thenComparing(OLDEST_FIRST));
    }

    void add(Demand demand) {
        change(demand.shape(), queue -> queue.add(demand));
    }

    void remove(Demand demand) {
        change(demand.shape(), queue -> queue.remove(demand));
    }

    private void change(Shape shape, Consumer<NavigableSet<Demand>> change) {
        head(shape).ifPresent(head -> indexes.forEach(index -> index.remove(head)));
        NavigableSet<Demand> queue = queues.computeIfAbsent(shape, unused -> new TreeSet<>(OLDEST_FIRST));
        change.accept(queue);
        if (queue.isEmpty()) {
            queues.remove(shape);
        }
        head(shape).ifPresent(head -> indexes.forEach(index -> index.add(head)));
    }

    Optional<Demand> head(Shape shape) {
        return Optional.ofNullable(queues.get(shape)).map(NavigableSet::first);
    }

    int size(Shape shape) {
        return queues.getOrDefault(shape, Collections.emptyNavigableSet()).size();
    }

    List<Demand> oldestHeads(int most) {
        return heads.stream().limit(most).toList();
    }

    /** The oldest head of a queue that is younger than this demand, or than none. */
    @Nullable
    Demand headAfter(@Nullable Demand demand) {
        return demand != null ? heads.higher(demand) : heads.isEmpty() ? null : heads.first();
    }

    /** What a host must have free for anything here to fit. Empty if nothing waits. */
    Optional<Resources> leastNeeds() {
        return heads.isEmpty()
                ? Optional.empty()
                : Optional.of(new Resources(
                        headsByCpus.first().shape().needs().cpus(),
                        headsByMemory.first().shape().needs().memoryBytes(),
                        headsByGpus.first().shape().needs().gpus()));
    }
}
