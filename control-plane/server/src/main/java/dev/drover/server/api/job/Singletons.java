package dev.drover.server.api.job;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Lets one submit with a {@code singleton} dependency be stored before the next of that owner and name looks for others. */
final class Singletons {
    private final Map<List<String>, CompletableFuture<?>> latest = new ConcurrentHashMap<>();

    <T> CompletableFuture<T> inTurn(String owner, String name, Supplier<CompletableFuture<T>> submit) {
        List<String> key = List.of(owner, name);
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        CompletableFuture<?> before =
                requireNonNullElse(latest.put(key, over), CompletableFuture.completedFuture(true));
        return before.thenCompose(turn -> submit.get()).whenComplete((made, failure) -> {
            latest.remove(key, over);
            over.complete(true);
        });
    }
}
