package dev.drover.persistence.journal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.apache.pekko.dispatch.Futures;
import scala.concurrent.Future;
import scala.concurrent.Promise;

/** One thread that takes all the requests that are waiting, and answers them with one trip to the database. */
final class Batcher<Q, A> {
    /** An actor has one request in flight, so this bounds the actors that are busy at once. Overflow fails a request. */
    private static final int MOST_WAITING = 50_000;

    private final BlockingQueue<Waiting<Q, A>> queue = new LinkedBlockingQueue<>(MOST_WAITING);
    private final ToLongFunction<Q> weight;
    private final long mostWeight;
    private final Thread thread;
    private final Consumer<List<Waiting<Q, A>>> trip;

    record Waiting<Q, A>(Q request, Promise<A> answer) {}

    /** Whatever the trip throws fails the requests that it has not answered. */
    Batcher(String name, ToLongFunction<Q> weight, long mostWeight, Consumer<List<Waiting<Q, A>>> trip) {
        this.weight = weight;
        this.mostWeight = mostWeight;
        this.trip = trip;
        thread = new Thread(this::serve, name);
        thread.setDaemon(true);
        thread.start();
    }

    Future<A> ask(Q request) {
        Promise<A> answer = Futures.promise();
        if (!queue.offer(new Waiting<>(request, answer))) {
            answer.failure(new RejectedExecutionException("the journal is " + MOST_WAITING + " requests behind"));
        }
        return answer.future();
    }

    void close() {
        thread.interrupt();
    }

    private void serve() {
        try {
            while (true) {
                List<Waiting<Q, A>> batch = new ArrayList<>();
                long total = 0;
                for (Waiting<Q, A> next = queue.take(); next != null; next = total < mostWeight ? queue.poll() : null) {
                    batch.add(next);
                    total += weight.applyAsLong(next.request());
                }
                try {
                    trip.accept(batch);
                } catch (RuntimeException | Error e) {
                    // No call has a time limit, so every actor would wait for ever if this thread ended.
                    batch.forEach(waiting -> waiting.answer().tryFailure(e));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
