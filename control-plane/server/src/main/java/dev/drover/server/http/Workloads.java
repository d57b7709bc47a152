package dev.drover.server.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.SerializationFeature;
import dev.drover.persistence.Ids;
import dev.drover.persistence.catalog.Entry;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Json;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.Role;
import dev.drover.protocol.api.WhyView;
import dev.drover.server.auth.Caller;
import dev.drover.server.auth.Sha256;
import dev.drover.server.cluster.Post;
import dev.drover.server.cluster.SchedulerActor;
import dev.drover.server.dispatch.Shape;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.scheduler.Planner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the routes of jobs and of VMs do alike: number a new one, find one by name, and wait for one. */
final class Workloads {
    private static final int LONGEST_KEY = 255;
    private static final int MOST_NAMESAKES = 5;
    private static final int MOST_SHAPES_EXPLAINED = 50;
    private static final Duration SCHEDULER_PATIENCE = Duration.ofMillis(500);

    private final Ids ids;
    private final Lists lists;

    private final Changes changes;
    private final Post post;
    private volatile boolean schedulerFull;

    Workloads(Ids ids, Lists lists, Changes changes, Post post) {
        this.ids = ids;
        this.lists = lists;

        this.changes = changes;
        this.post = post;
    }

    /** A retry gets the first try's id, and the actor of that id takes a repeated create as done. */
    CompletableFuture<String> newId(Call call, Ids.Series series, Object spec) {
        Optional<String> key = call.header("Idempotency-Key");
        if (key.isEmpty()) {
            return ids.next(series).thenApply(String::valueOf);
        }
        if (key.get().isBlank() || key.get().length() > LONGEST_KEY) {
            throw Refusal.invalid(
                            "The Idempotency-Key is blank or too long.", "Use 1 to " + LONGEST_KEY + " characters.")
                    .exception();
        }
        return ids.forKey(series, call.caller().name(), key.get(), fingerprint(spec))
                .thenApply(id -> id.map(String::valueOf)
                        .orElseThrow(() -> new Refusal(
                                        Refusal.Code.IDEMPOTENCY_KEY_REUSED,
                                        "The Idempotency-Key was already used for a different request.",
                                        "Use a new key for a new request.")
                                .exception()));
    }

    /** A refusal leaves the call's key unused, so that the corrected request may carry it. */
    <T> CompletableFuture<T> freeingKeyIfRefused(Call call, CompletableFuture<T> step) {
        return step.exceptionallyCompose(failure -> call.header("Idempotency-Key")
                .filter(key -> failure instanceof RefusedException || failure.getCause() instanceof RefusedException)
                .map(key -> ids.freeKey(call.caller().name(), key).thenCompose(freed -> step))
                .orElse(step));
    }

    /** The order of a spec's variables does not make it another request. */
    private static String fingerprint(Object spec) {
        try {
            byte[] json = Json.MAPPER
                    .writer(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
                    .writeValueAsBytes(spec);
            return HexFormat.of().formatHex(Sha256.digest().digest(json));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * An id stands for itself. A name stands for the only live one that has it, or else the only one that ever did. Below
     * operator, the caller's own work is searched first.
     */
    CompletableFuture<String> resolve(Caller caller, String kind, String reference, List<String> liveStates) {
        if (Workload.isId(reference)) {
            return completedFuture(reference);
        }
        CompletableFuture<List<String>> own = caller.isAtLeast(Role.OPERATOR)
                ? completedFuture(List.of())
                : liveFirst(
                        liveStates, states -> named(new Filter(kind, states, reference, null).ownedBy(caller.name())));
        return own.thenCompose(actors -> actors.isEmpty()
                        ? liveFirst(liveStates, states -> named(new Filter(kind, states, reference, null)))
                        : completedFuture(actors))
                .thenApply(actors -> {
                    List<String> found = actors.stream()
                            .limit(MOST_NAMESAKES)
                            .map(actor -> Address.parse(actor).id())
                            .toList();
                    if (found.size() > 1) {
                        throw new Refusal(
                                        Refusal.Code.AMBIGUOUS_NAME,
                                        "More than one " + noun(kind) + " is named '" + reference + "': "
                                                + String.join(", ", found)
                                                + (actors.size() > found.size() ? " and others." : "."),
                                        "Use the id.")
                                .exception();
                    }
                    return found.stream().findFirst().orElseThrow(() -> unknown(kind, reference));
                });
    }

    private static CompletableFuture<List<String>> liveFirst(
            List<String> liveStates, Function<List<String>, CompletableFuture<List<String>>> search) {
        return search.apply(liveStates)
                .thenCompose(live -> live.isEmpty() ? search.apply(List.of()) : completedFuture(live));
    }

    private CompletableFuture<List<String>> named(Filter filter) {
        return lists.fresh(catalog -> catalog.list(filter, "", MOST_NAMESAKES + 1))
                .thenApply(slice -> slice.entries().stream().map(Entry::actor).toList());
    }

    static RefusedException unknown(String kind, String reference) {
        return Responses.notFound(noun(kind), reference, "See drover " + kind + " list --all.");
    }

    private static String noun(String kind) {
        return kind.equals("vm") ? "VM" : kind;
    }

    /** Reads the object again at each of its events, until it is in one of the states or the call's time is up. */
    CompletableFuture<State> await(
            Call call, String kind, String id, Supplier<CompletableFuture<State>> read, Collection<String> states) {
        return await(kind, id, read, state -> states.contains(state.summary().status()), patience(call));
    }

    static Duration patience(Call call) {
        return Duration.ofSeconds(call.number(Parameter.TIMEOUT, 30, 0, 300));
    }

    /** The id of work that the caller may change, and read the output of. */
    static CompletableFuture<String> owned(
            Call call, CompletableFuture<String> id, Function<String, CompletableFuture<State>> read) {
        return call.caller().isAtLeast(Role.OPERATOR)
                ? id
                : id.thenCompose(read)
                        .thenApply(state ->
                                Privacy.own(call.caller(), state).summary().id());
    }

    /** The shape is that of work which is waiting for a host. */
    CompletableFuture<WhyView> why(State work, @Nullable String reason, Workload workload, @Nullable Shape shape) {
        Summary summary = work.summary();
        if (shape == null) {
            return completedFuture(new WhyView(summary.id(), summary.status(), reason, List.of(), null, null));
        }
        return describe(workload, shape, SchedulerActor.Depth.WHOLE, SchedulerRoutes.PATIENCE)
                .thenApply(said -> new WhyView(
                        summary.id(),
                        summary.status(),
                        Summary.reason(summary.reason(), said.whyWaiting()),
                        said.rulings(),
                        said.forecast().placeInLine(),
                        said.forecast().startAt()));
    }

    /** The scheduler's words for why this waits. A read goes without them rather than wait. */
    CompletableFuture<@Nullable String> whyWaiting(
            @Nullable Workload workload, @Nullable Shape shape, SchedulerActor.Depth depth) {
        return shape == null
                ? completedFuture(null)
                : describe(workload, shape, depth, SCHEDULER_PATIENCE)
                        .handle((said, failure) -> failure == null ? said.whyWaiting() : null);
    }

    private CompletableFuture<SchedulerActor.Description> describe(
            @Nullable Workload workload, Shape shape, SchedulerActor.Depth depth, Duration patience) {
        return post.<SchedulerActor.Description>ask(
                        Address.SCHEDULER,
                        replyTo -> new SchedulerActor.Describe(workload, shape, depth, replyTo),
                        patience)
                .thenApply(said -> {
                    schedulerFull = said.full();
                    return said;
                });
    }

    /** Goes by the scheduler's last word, so that no submit waits for it while there is room. */
    CompletableFuture<Void> requireRoomFor(Shape shape) {
        return !schedulerFull
                ? completedFuture(null)
                : whyWaiting(null, shape, SchedulerActor.Depth.IF_HOPELESS).thenAccept(asked -> {
                    if (schedulerFull) {
                        throw new Refusal(
                                        Refusal.Code.OVERLOADED,
                                        "There are " + Planner.MOST_WAITING + " jobs waiting already.",
                                        "Try again when some have run, or submit many as one array.")
                                .exception();
                    }
                });
    }

    CompletableFuture<State> await(
            String kind, String id, Supplier<CompletableFuture<State>> read, Predicate<State> done, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        // Before the read, so that an event between the two is not missed.
        CompletableFuture<Void> change = changes.next(kind, id, patience);
        return read.get()
                .thenCompose(state -> done.test(state) || patience.toMillis() <= 0
                        ? completedFuture(state)
                        : change.thenCompose(
                                changed -> await(kind, id, read, done, Duration.ofNanos(deadline - System.nanoTime()))))
                .whenComplete((state, failure) -> change.complete(null));
    }

    /** The same for a list, by shape. */
    CompletableFuture<Map<Shape, String>> whyWaiting(Stream<Shape> shapes) {
        Map<Shape, String> words = new ConcurrentHashMap<>();
        return CompletableFuture.allOf(shapes.distinct()
                        .limit(MOST_SHAPES_EXPLAINED)
                        .map(shape -> describe(null, shape, SchedulerActor.Depth.BRIEF, SCHEDULER_PATIENCE)
                                .thenAccept(description -> words.put(shape, requireNonNull(description.whyWaiting()))))
                        .toArray(CompletableFuture<?>[]::new))
                .handle((all, failure) -> words);
    }
}
