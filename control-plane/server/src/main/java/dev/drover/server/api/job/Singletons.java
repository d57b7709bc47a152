package dev.drover.server.api.job;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Ids;
import dev.drover.protocol.Refusal;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Lets one submit with a {@code singleton} dependency be stored before the next of that owner and name looks for others. */
final class Singletons {
    private final Map<List<String>, CompletableFuture<?>> latest = new ConcurrentHashMap<>();

    private final Ids ids;

    Singletons(Ids ids) {
        this.ids = ids;
    }

    /** Those on this server queue up here. The database keeps out those on another, whose client then tries again. */
    <T> CompletableFuture<T> inTurn(String owner, String name, Supplier<CompletableFuture<T>> submit) {
        List<String> key = List.of(owner, name);
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        CompletableFuture<?> before =
                requireNonNullElse(latest.put(key, over), CompletableFuture.completedFuture(true));
        return before.thenCompose(turn -> amongServers(owner, name, submit)).whenComplete((made, failure) -> {
            latest.remove(key, over);
            over.complete(true);
        });
    }

    private <T> CompletableFuture<T> amongServers(String owner, String name, Supplier<CompletableFuture<T>> submit) {
        return ids.takeSingletonTurn(owner, name).thenCompose(taken -> {
            if (!taken) {
                throw new Refusal(
                                Refusal.Code.UNAVAILABLE,
                                "Another singleton of that name is being submitted.",
                                "Try again.")
                        .exception();
            }
            CompletableFuture<T> made = completedFuture(true).thenCompose(now -> submit.get());
            return made.handle((job, failure) -> true)
                    .thenCompose(over -> ids.endSingletonTurn(owner, name))
                    .handle((ended, failure) -> true)
                    .thenCompose(over -> made);
        });
    }
}
