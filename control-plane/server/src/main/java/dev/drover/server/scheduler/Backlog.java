package dev.drover.server.scheduler;

import dev.drover.protocol.Resources;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand.Demand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;

/**
 * The demand that has no proposal and no planned start, as one queue for each shape, so that a decision never walks the whole line.
 * A shape that no host could take is parked, and is in nobody's way.
 */
final class Backlog {
    /** Ids are numbers, so among those of one instant a shorter id is an earlier one. */
    static final Comparator<Demand> OLDEST_FIRST = Comparator.comparing(Demand::since)
            .thenComparing(demand -> demand.ticket().workload().kind())
            .thenComparingInt(demand -> demand.ticket().workload().id().length())
            .thenComparing(demand -> demand.ticket().workload().id());

    /** A migration goes first, since no quota holds it back. */
    static final Comparator<Demand> IN_TURN = Comparator.comparing(
                    (Demand demand) -> !demand.shape().isMoving())
            .thenComparingInt(demand -> -demand.priority())
            .thenComparing(OLDEST_FIRST);

    private static final int UNPARKED_AT_ONCE = 1000;
    private static final int CHARACTERS_UNPARKED_AT_ONCE = 50_000;

    private final Map<PlacementRequest, NavigableSet<Demand>> queues = new HashMap<>();
    private final Set<PlacementRequest> parked = new LinkedHashSet<>();
    private final Map<UserQueue, NavigableSet<Demand>> heads = new HashMap<>();
    private final NavigableSet<Demand> headsByCpus =
            headsBy(needs -> needs.cpus().millis());
    private final NavigableSet<Demand> headsByMemory = headsBy(Resources::memoryBytes);
    private final NavigableSet<Demand> headsByGpus = headsBy(Resources::gpus);
    private int doubted;

    private static NavigableSet<Demand> headsBy(ToLongFunction<Resources> need) {
        return new TreeSet<>(Comparator.comparingLong(
                        (Demand demand) -> need.applyAsLong(demand.shape().needs()))
                .thenComparing(OLDEST_FIRST));
    }

    void add(Demand demand) {
        change(
                demand.shape(),
                () -> queues.computeIfAbsent(demand.shape(), unused -> new TreeSet<>(IN_TURN))
                        .add(demand));
    }

    void remove(Demand demand) {
        change(demand.shape(), () -> {
            if (queues.computeIfPresent(
                            demand.shape(), (shape, queue) -> queue.remove(demand) && queue.isEmpty() ? null : queue)
                    == null) {
                parked.remove(demand.shape());
            }
        });
    }

    void park(PlacementRequest shape) {
        change(shape, () -> parked.add(shape));
    }

    /** Those that were parked first. */
    int unpark(int most) {
        List<PlacementRequest> next = new ArrayList<>();
        long characters = 0;
        // Each is evaluated against every host, so a few long ones are a whole batch.
        for (Iterator<PlacementRequest> oldest = parked.iterator();
                oldest.hasNext() && next.size() < most && characters < CHARACTERS_UNPARKED_AT_ONCE; ) {
            next.add(oldest.next());
            characters += next.get(next.size() - 1).wants().expressionCharacters();
        }
        next.forEach(shape -> change(shape, () -> parked.remove(shape)));
        return next.size();
    }

    /** A host or a rule has changed, so all that is parked gets another try, a part in each pass. */
    void doubtParked() {
        doubted = parked.size();
    }

    void unparkDoubted() {
        if (doubted > 0) {
            int part = unpark(Math.min(doubted, UNPARKED_AT_ONCE));
            doubted = part == 0 ? 0 : doubted - part;
        }
    }

    private void change(PlacementRequest shape, Runnable change) {
        UserQueue userQueue = UserQueue.of(shape);
        NavigableSet<Demand> own = heads.computeIfAbsent(userQueue, unused -> new TreeSet<>(IN_TURN));
        List<NavigableSet<Demand>> indexes = List.of(own, headsByCpus, headsByMemory, headsByGpus);
        head(shape).ifPresent(head -> indexes.forEach(index -> index.remove(head)));
        change.run();
        head(shape).ifPresent(head -> indexes.forEach(index -> index.add(head)));
        if (own.isEmpty()) {
            heads.remove(userQueue);
        }
    }

    /** Empty for a shape that is parked. */
    Optional<Demand> head(PlacementRequest shape) {
        return parked.contains(shape)
                ? Optional.empty()
                : Optional.ofNullable(queues.get(shape)).map(NavigableSet::first);
    }

    NavigableSet<Demand> of(PlacementRequest shape) {
        return queues.getOrDefault(shape, Collections.emptyNavigableSet());
    }

    /** Whether no other shape is in line. */
    boolean isOnly(PlacementRequest shape) {
        return headsByCpus.size() == 1 && head(shape).isPresent();
    }

    Set<UserQueue> userQueues() {
        return heads.keySet();
    }

    /** The head of each of its shapes, in turn. */
    NavigableSet<Demand> heads(UserQueue userQueue) {
        return heads.getOrDefault(userQueue, Collections.emptyNavigableSet());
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
