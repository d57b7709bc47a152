package dev.drover.server.api.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

public final class Futures {
    private Futures() {}

    /** All run at once. The results are in the stream's order. */
    public static <T> CompletableFuture<List<T>> all(Stream<CompletableFuture<T>> futures) {
        CompletableFuture<List<T>> gathered = completedFuture(new ArrayList<>());
        for (CompletableFuture<T> next : futures.toList()) {
            gathered = gathered.thenCombine(next, (results, result) -> {
                results.add(result);
                return results;
            });
        }
        return gathered;
    }
}
