package dev.drover.cli.client;

import dev.drover.cli.terminal.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/** Sends many creates, several at a time, since each waits for the server's disk. */
public final class Batch {
    private static final int AT_ONCE = 16;

    private Batch() {}

    /**
     * Hands over the answers in the requests' order. After a failure no more are begun, and it is thrown once those
     * under way have been handed over. The first goes alone, since what refuses it would refuse them all.
     */
    public static void send(Client client, List<Request> requests, Consumer<Document> answered) {
        answered.accept(client.send(requests.get(0)));
        if (requests.size() == 1) {
            return;
        }
        AtomicReference<Failure> failure = new AtomicReference<>();
        ExecutorService senders = Executors.newFixedThreadPool(AT_ONCE);
        try {
            List<CompletableFuture<Optional<Document>>> answers = new ArrayList<>();
            for (Request request : requests.subList(1, requests.size())) {
                answers.add(CompletableFuture.supplyAsync(() -> sendUnlessFailed(client, request, failure), senders));
            }
            answers.forEach(answer -> answer.join().ifPresent(answered));
        } finally {
            senders.shutdownNow();
        }
        Failure first = failure.get();
        if (first != null) {
            throw first;
        }
    }

    private static Optional<Document> sendUnlessFailed(
            Client client, Request request, AtomicReference<Failure> failure) {
        try {
            return failure.get() == null ? Optional.of(client.send(request)) : Optional.empty();
        } catch (Failure e) {
            // A request that may have been accepted matters more than a refusal: its message has the key that repeats
            // it.
            failure.updateAndGet(earlier -> earlier == null || e.status() == Failure.UNREACHABLE ? e : earlier);
            return Optional.empty();
        }
    }
}
