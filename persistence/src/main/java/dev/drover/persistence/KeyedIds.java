package dev.drover.persistence;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jdbi.v3.core.Handle;

/** Gives ids to requests that have an idempotency key. All that come during one commit share the next. */
final class KeyedIds {
    /** In the order of the keys, so that two servers cannot hold each other up. */
    private static final String INSERT = """
            INSERT INTO idempotency_key AS used (owner, key, fingerprint, id)
            SELECT owner, key, fingerprint, nextval(sequence::regclass)
            FROM unnest(?::text[], ?::text[], ?::text[], ?::text[]) asked (owner, key, fingerprint, sequence)
            ORDER BY owner, key
            ON CONFLICT (owner, key) DO UPDATE SET used_at = now() WHERE used.fingerprint = excluded.fingerprint
            RETURNING owner, key, fingerprint, id""";

    private final Database database;

    /** The API's limit on creates in flight bounds it. */
    private List<Waiting> waiting = new ArrayList<>();

    private boolean committing;

    record Request(String owner, String key, String fingerprint) {}

    private record Waiting(Request request, String sequence, CompletableFuture<Optional<Long>> id) {}

    KeyedIds(Database database) {
        this.database = database;
    }

    synchronized CompletableFuture<Optional<Long>> idOf(Request request, String sequence) {
        CompletableFuture<Optional<Long>> id = new CompletableFuture<>();
        waiting.add(new Waiting(request, sequence, id));
        if (!committing) {
            commitWaiting();
        }
        return id;
    }

    /** A request that shares its key with an earlier one waits for the next commit, and so is judged against what was stored. */
    private synchronized void commitWaiting() {
        committing = !waiting.isEmpty();
        if (!committing) {
            return;
        }
        Set<List<String>> keys = new HashSet<>();
        Map<Boolean, List<Waiting>> byTurn = waiting.stream()
                .collect(Collectors.partitioningBy(each ->
                        keys.add(List.of(each.request().owner(), each.request().key()))));
        List<Waiting> batch = requireNonNull(byTurn.get(true));
        waiting = new ArrayList<>(requireNonNull(byTurn.get(false)));
        var unused = database.query(handle -> insert(handle, batch)).whenComplete((ids, failure) -> {
            commitWaiting();
            for (Waiting each : batch) {
                if (failure == null) {
                    each.id().complete(Optional.ofNullable(ids.get(each.request())));
                } else {
                    each.id().completeExceptionally(failure);
                }
            }
        });
    }

    private static Map<Request, Long> insert(Handle handle, List<Waiting> batch) {
        Function<Function<Waiting, String>, Object> column =
                field -> batch.stream().map(field).toArray(String[]::new);
        return handle.select(
                        INSERT,
                        column.apply(each -> each.request().owner()),
                        column.apply(each -> each.request().key()),
                        column.apply(each -> each.request().fingerprint()),
                        column.apply(Waiting::sequence))
                .map((row, context) ->
                        Map.entry(new Request(row.getString(1), row.getString(2), row.getString(3)), row.getLong(4)))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
