package dev.drover.persistence.catalog;

import dev.drover.persistence.Database;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the catalog up with the journal, on a thread of its own that sleeps until it is told of a write or a reader. */
public final class CatalogKeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogKeeper.class);

    /** With no reader waiting, writes gather so that they share a drain: the longer, the more the recent drains cost. */
    private static final Duration GATHER = Duration.ofMillis(10);

    private static final Duration LONGEST_GATHER = Duration.ofMillis(250);
    /** Under a lasting load, draining takes one part in so many of this thread's time. */
    private static final int TIME_FOR_EACH_DRAINING = 9;

    /** Idle time counts towards that, so those who wait for the end of a short burst are told at once. */
    private static final Duration MOST_IDLE_COUNTED = Duration.ofSeconds(2);

    private static final int NEWS_AT_ONCE = 5000;
    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration READER_PATIENCE = Duration.ofSeconds(10);

    private final Database database;
    private final Drain<?> drain;
    private final Consumer<List<FeedEvent.Numbered>> listener;
    private final Thread thread = new Thread(this::keep, "catalog");
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition told = lock.newCondition();

    private volatile long announced;
    private boolean behind = true;
    private @Nullable CompletableFuture<Void> readers;

    /** The listener hears of all that is added to the feed, by this server or another. It must not block. */
    public <S> CatalogKeeper(
            Database database,
            Projection<S> projection,
            Follower<S> follower,
            Consumer<List<FeedEvent.Numbered>> listener) {
        this.database = database;
        this.drain = new Drain<>(projection, follower);
        this.listener = listener;
    }

    public void start() {
        while (database.transact(drain::refreshOutdated)) {
            LOG.debug("Derived some outdated rows of the catalog again");
        }
        announced = database.transact(Catalog::lastPosition);
        thread.start();
    }

    /** Derives the catalog and the feed afresh, before anything else runs. Returns the number of events. */
    public int rebuild() {
        int events = database.transact(drain::startOver);
        drainAll();
        return events;
    }

    /** Says that the journal may have grown. */
    public void written() {
        lock.lock();
        try {
            if (!behind) {
                behind = true;
                told.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Says that some server has drained this far. */
    public void feedReached(long position) {
        if (position > announced) {
            written();
        }
    }

    /** Completes once the catalog holds every write that was acknowledged before this call, or fails trying. */
    public CompletableFuture<Void> fresh() {
        lock.lock();
        try {
            if (readers == null) {
                readers = new CompletableFuture<>();
                told.signal();
            }
            return readers.copy().orTimeout(READER_PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        } finally {
            lock.unlock();
        }
    }

    private void keep() {
        try {
            long paidUntil = System.nanoTime() - MOST_IDLE_COUNTED.toNanos();
            for (Duration pause = GATHER; ; ) {
                CompletableFuture<Void> waiting = awaitWork(pause);
                try {
                    long began = System.nanoTime();
                    drainAll();
                    waiting.complete(null);
                    announce();
                    long now = System.nanoTime();
                    long owed = Math.min(
                            LONGEST_GATHER.toNanos(),
                            Math.max(paidUntil - now, -MOST_IDLE_COUNTED.toNanos())
                                    + TIME_FOR_EACH_DRAINING * (now - began));
                    paidUntil = now + owed;
                    pause = Duration.ofNanos(Math.max(GATHER.toNanos(), owed));
                } catch (RuntimeException e) {
                    if (!pause.equals(RETRY)) {
                        LOG.warn("The catalog cannot be brought up to date, and will keep trying", e);
                    }
                    waiting.completeExceptionally(e);
                    written();
                    pause = RETRY;
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("The catalog's keeper has stopped");
        }
    }

    private CompletableFuture<Void> awaitWork(Duration pause) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            while (!behind && readers == null) {
                told.await();
            }
            for (long nanos = pause.toNanos(); readers == null && nanos > 0; ) {
                nanos = told.awaitNanos(nanos);
            }
            CompletableFuture<Void> waiting = readers == null ? new CompletableFuture<>() : readers;
            readers = null;
            behind = false;
            return waiting;
        } finally {
            lock.unlock();
        }
    }

    private void drainAll() {
        for (boolean caughtUp = false; !caughtUp; ) {
            caughtUp = database.transact(drain::batch);
        }
    }

    private void announce() {
        List<FeedEvent.Numbered> news;
        do {
            news = database.transact(handle -> Catalog.feed(handle, announced, NEWS_AT_ONCE));
            listener.accept(news);
            announced = news.isEmpty() ? announced : news.get(news.size() - 1).position();
        } while (news.size() == NEWS_AT_ONCE);
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
