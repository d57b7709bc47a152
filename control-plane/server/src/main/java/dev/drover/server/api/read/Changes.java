package dev.drover.server.api.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.FeedEvent;
import dev.drover.server.entity.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Tells those who wait that the feed has grown, so that nobody polls. */
public final class Changes {
    private static final String ANY = "";

    private final Map<String, Set<CompletableFuture<Void>>> waiting = new HashMap<>();

    /** Completes at the next event of any object, or when the time is up. Complete it to stop waiting. */
    public CompletableFuture<Void> next(Duration patience) {
        return waitFor(ANY, patience);
    }

    /** The same for one object. An array and its members count as one, since either can change the other. */
    private CompletableFuture<Void> next(String kind, String id, Duration patience) {
        return waitFor(key(kind, id), patience);
    }

    /** Reads the object again at each of its events, until it passes the test or the time is up. */
    public CompletableFuture<State> await(
            String kind, String id, Supplier<CompletableFuture<State>> read, Predicate<State> done, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        // Before the read, so that an event between the two is not missed.
        CompletableFuture<Void> change = next(kind, id, patience);
        return read.get()
                .thenCompose(state -> done.test(state) || patience.toMillis() <= 0
                        ? completedFuture(state)
                        : change.thenCompose(
                                changed -> await(kind, id, read, done, Duration.ofNanos(deadline - System.nanoTime()))))
                .whenComplete((state, failure) -> change.complete(null));
    }

    public void announce(List<FeedEvent.Numbered> news) {
        List<CompletableFuture<Void>> woken = new ArrayList<>();
        synchronized (this) {
            news.stream()
                    .flatMap(item ->
                            Stream.of(ANY, key(item.event().kind(), item.event().id())))
                    .map(waiting::remove)
                    .filter(Objects::nonNull)
                    .forEach(woken::addAll);
        }
        woken.forEach(waiter -> waiter.complete(null));
    }

    private synchronized CompletableFuture<Void> waitFor(String key, Duration patience) {
        CompletableFuture<Void> waiter = new CompletableFuture<>();
        waiting.computeIfAbsent(key, unused -> Collections.newSetFromMap(new IdentityHashMap<>()))
                .add(waiter);
        var unused = waiter.thenRun(() -> forget(key, waiter));
        return waiter.completeOnTimeout(null, patience.toMillis(), TimeUnit.MILLISECONDS);
    }

    @SuppressWarnings("CollectionUndefinedEquality") // The set goes by identity.
    private synchronized void forget(String key, CompletableFuture<Void> waiter) {
        waiting.computeIfPresent(
                key, (unused, waiters) -> waiters.remove(waiter) && waiters.isEmpty() ? null : waiters);
    }

    private static String key(String kind, String id) {
        int dot = id.indexOf('.');
        return kind + "/" + (dot < 0 ? id : id.substring(0, dot));
    }
}
