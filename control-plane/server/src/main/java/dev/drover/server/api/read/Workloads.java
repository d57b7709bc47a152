package dev.drover.server.api.read;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.SerializationFeature;
import dev.drover.persistence.Ids;
import dev.drover.persistence.catalog.Entry;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Json;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Responses;
import dev.drover.server.auth.Caller;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the routes of jobs and of VMs do alike: number a new one, find one by name, and wait for one. */
public final class Workloads {
    /** A VM that has failed is among them, and a job that has is told from it by its time of finishing. */
    public static final List<String> UNFINISHED = Stream.concat(
                    Stream.of(JobState.values()).filter(state -> !state.isFinal()),
                    Stream.of(VmState.values()).filter(state -> state != VmState.DELETED))
            .map(Object::toString)
            .distinct()
            .toList();

    private static final int LONGEST_KEY = 255;
    private static final int MOST_NAMESAKES = 5;

    private final Ids ids;
    private final Lists lists;

    private final Changes changes;

    public Workloads(Ids ids, Lists lists, Changes changes) {
        this.ids = ids;
        this.lists = lists;

        this.changes = changes;
    }

    /** A retry gets the first try's id, and the actor of that id takes a repeated create as done. */
    public CompletableFuture<String> newId(Call call, Ids.Series series, Object spec) {
        Optional<String> key = call.header("Idempotency-Key");
        if (key.isEmpty()) {
            return ids.next(series).thenApply(String::valueOf);
        }
        // PostgreSQL takes no NUL in text, and would refuse other users' keys along with this one.
        if (key.get().isBlank() || key.get().length() > LONGEST_KEY || key.get().contains("\0")) {
            throw Refusal.invalid(
                            "The Idempotency-Key is blank, is too long or holds a NUL.",
                            "Use 1 to " + LONGEST_KEY + " characters.")
                    .exception();
        }
        return ids.forKey(series, call.caller().name(), key.get(), fingerprint(call, spec))
                .thenApply(id -> id.map(String::valueOf)
                        .orElseThrow(() -> new Refusal(
                                        Refusal.Code.IDEMPOTENCY_KEY_REUSED,
                                        "The Idempotency-Key was already used for a different request.",
                                        "Use a new key for a new request.")
                                .exception()));
    }

    /**
     * A create that an earlier try has made is not refused, whatever has changed since. Any other refusal that will stand
     * leaves the key unused, so that the corrected request may carry it.
     */
    public CompletableFuture<State> orFirstTry(
            Call call,
            Ids.Series series,
            Object spec,
            CompletableFuture<State> made,
            Function<String, CompletableFuture<State>> read) {
        String owner = call.caller().name();
        return made.exceptionallyCompose(failure -> {
            String key = call.header("Idempotency-Key").orElse(null);
            if (key == null || !(requireNonNullElse(failure.getCause(), failure) instanceof RefusedException refused)) {
                return made;
            }
            return ids.given(series, owner, key, fingerprint(call, spec))
                    .thenCompose(id -> id.isEmpty()
                            ? made
                            : read.apply(id.get().toString())
                                    .thenCompose(first -> !(first instanceof Absent)
                                            ? completedFuture(first)
                                            : refused.refusal().isPassing()
                                                    ? made
                                                    : ids.freeKey(owner, key).thenCompose(freed -> made)));
        });
    }

    /** The order of a spec's variables does not make it another request. */
    private static String fingerprint(Call call, Object spec) {
        try {
            byte[] json = Json.MAPPER
                    .writer(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
                    .writeValueAsBytes(call.header("Idempotency-Fingerprint")
                            .map(Object.class::cast)
                            .orElse(spec));
            return HexFormat.of().formatHex(Sha256.digest().digest(json));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An id stands for itself. A name stands for the caller's own work: the only live one that has it, or else the only one that ever did. */
    public CompletableFuture<String> resolve(Caller caller, String kind, String reference, List<String> liveStates) {
        // Slurm writes a member as 41_3.
        String id = kind.equals("job") ? reference.replace('_', '.') : reference;
        if (Workload.isId(id)) {
            return completedFuture(id);
        }
        return liveFirst(liveStates, states -> named(new Filter(kind, states, reference, null).ownedBy(caller.name())))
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
                    return found.stream()
                            .findFirst()
                            .orElseThrow(() -> Responses.notFound(
                                    noun(kind),
                                    reference,
                                    "A name means your own work. For another user's, give the id from drover " + kind
                                            + " list --all."));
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

    /** The ids of the caller's jobs that have this name and are in one of the states, up to so many. */
    public CompletableFuture<List<String>> namesakes(Caller caller, String name, List<String> states, int most) {
        return lists.fresh(catalog ->
                        catalog.actors(new Filter("job", states, name, null).ownedBy(caller.name()), "", most))
                .thenApply(actors ->
                        actors.stream().map(actor -> Address.parse(actor).id()).toList());
    }

    public Ids ids() {
        return ids;
    }

    public static RefusedException unknown(String kind, String reference) {
        return Responses.notFound(noun(kind), reference, "See drover " + kind + " list --all.");
    }

    private static String noun(String kind) {
        return kind.equals("vm") ? "VM" : kind;
    }

    /** Until the object passes the test, or the call's time is up. */
    public CompletableFuture<State> await(
            Call call, String kind, String id, Supplier<CompletableFuture<State>> read, Predicate<State> done) {
        return changes.await(kind, id, read, done, Duration.ofSeconds(call.number(Parameter.TIMEOUT, 30, 0, 300)));
    }

    public static Predicate<State> inAnyOf(Collection<String> states) {
        return state -> states.contains(state.summary().status());
    }

    /** The id of work that the caller may change, and read the output of. */
    public static CompletableFuture<String> owned(
            Call call, CompletableFuture<String> id, Function<String, CompletableFuture<State>> read) {
        return call.caller().isAtLeast(Role.OPERATOR)
                ? id
                : id.thenCompose(read)
                        .thenApply(state ->
                                Privacy.own(call.caller(), state).summary().id());
    }
}
