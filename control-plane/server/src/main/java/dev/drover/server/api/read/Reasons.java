package dev.drover.server.api.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.scheduler.WhyView;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.Planner;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks the scheduler why work waits, and whether it has room for more. */
public final class Reasons {
    private static final int MOST_SHAPES_EXPLAINED = 50;
    private static final Duration FULL_ANSWER_PATIENCE = Duration.ofSeconds(5);
    private static final Duration SCHEDULER_PATIENCE = Duration.ofMillis(500);

    private final EntityRouter entities;
    private final Set<String> usersWithoutRoom = ConcurrentHashMap.newKeySet();

    public Reasons(EntityRouter entities) {
        this.entities = entities;
    }

    /** The shape is that of work which is waiting for a host. */
    public CompletableFuture<WhyView> why(
            State work, @Nullable String reason, Workload workload, @Nullable PlacementRequest shape) {
        Summary summary = work.summary();
        if (shape == null) {
            return completedFuture(new WhyView(summary.id(), summary.status(), reason, List.of(), null, null));
        }
        return describe(workload, shape, SchedulerMessage.Depth.WHOLE, FULL_ANSWER_PATIENCE)
                .thenApply(said -> new WhyView(
                        summary.id(),
                        summary.status(),
                        Summary.reason(summary.reason(), said.whyWaiting()),
                        said.rulings(),
                        said.forecast().placeInLine(),
                        said.forecast().startAt()));
    }

    /** The scheduler's words for why this waits. A read goes without them rather than wait. */
    public CompletableFuture<@Nullable String> whyWaiting(
            @Nullable Workload workload, @Nullable PlacementRequest shape, SchedulerMessage.Depth depth) {
        return shape == null
                ? completedFuture(null)
                : describe(workload, shape, depth, SCHEDULER_PATIENCE)
                        .handle((said, failure) -> failure == null ? said.whyWaiting() : null);
    }

    /** The same for a list, by shape. */
    public CompletableFuture<Map<PlacementRequest, String>> whyWaiting(Stream<PlacementRequest> shapes) {
        Map<PlacementRequest, String> words = new ConcurrentHashMap<>();
        return CompletableFuture.allOf(shapes.distinct()
                        .limit(MOST_SHAPES_EXPLAINED)
                        .map(shape -> describe(null, shape, SchedulerMessage.Depth.BRIEF, SCHEDULER_PATIENCE)
                                .thenAccept(description -> words.put(shape, requireNonNull(description.whyWaiting()))))
                        .toArray(CompletableFuture<?>[]::new))
                .handle((all, failure) -> words);
    }

    private CompletableFuture<SchedulerMessage.Description> describe(
            @Nullable Workload workload, PlacementRequest shape, SchedulerMessage.Depth depth, Duration patience) {
        return entities.<SchedulerMessage.Description>ask(
                        Address.SCHEDULER,
                        replyTo -> new SchedulerMessage.Describe(workload, shape, depth, replyTo),
                        patience)
                .thenApply(said -> {
                    if (said.full()) {
                        usersWithoutRoom.add(shape.owner());
                    } else {
                        usersWithoutRoom.remove(shape.owner());
                    }
                    return said;
                });
    }

    /** Goes by the scheduler's last word, so that no submit waits for it while there is room. */
    public CompletableFuture<Void> requireRoomFor(PlacementRequest shape) {
        return !usersWithoutRoom.contains(shape.owner())
                ? completedFuture(null)
                : whyWaiting(null, shape, SchedulerMessage.Depth.IF_HOPELESS).thenAccept(asked -> {
                    if (usersWithoutRoom.contains(shape.owner())) {
                        throw new Refusal(
                                        Refusal.Code.OVERLOADED,
                                        "The scheduler has room for " + Planner.MOST_WAITING + " waiting jobs, and "
                                                + shape.owner() + " has as many as are left.",
                                        "Try again when some have run, or submit many as one array.")
                                .exception();
                    }
                });
    }
}
