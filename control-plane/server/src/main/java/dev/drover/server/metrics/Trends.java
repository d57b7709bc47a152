package dev.drover.server.metrics;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.catalog.FeedEvent;
import dev.drover.protocol.api.scheduler.TrendsView;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The last hour's throughput, counted from the feed, and the depth of the queue, measured soon after anything has happened. */
public final class Trends {
    private static final Logger LOG = LoggerFactory.getLogger(Trends.class);
    private static final long STEP_SECONDS = 5;
    private static final Duration KEPT = Duration.ofHours(1);

    private final Instant began = Instant.now();
    private final NavigableMap<Instant, TrendsView.Throughput> throughput = new TreeMap<>();
    private final NavigableMap<Instant, TrendsView.QueueDepth> depths = new TreeMap<>();
    private @Nullable Supplier<CompletableFuture<TrendsView.QueueDepth>> gauge;
    private boolean measuring;

    public synchronized void measureWith(Supplier<CompletableFuture<TrendsView.QueueDepth>> measure) {
        gauge = measure;
        measureSoon();
    }

    public synchronized void hear(List<FeedEvent.Numbered> news) {
        for (FeedEvent.Numbered numbered : news) {
            FeedEvent event = numbered.event();
            // An array has no host, and its members are counted one by one.
            boolean ended = event.kind().equals("job") && event.type().equals("ended") && event.host() != null;
            boolean booted = event.kind().equals("vm") && event.type().equals("started");
            if (ended || booted) {
                Instant from = step(event.at());
                TrendsView.Throughput was = throughput.getOrDefault(from, new TrendsView.Throughput(from, 0, 0, 0));
                throughput.put(
                        from,
                        new TrendsView.Throughput(
                                from,
                                was.jobsSucceeded() + (event.status().equals("succeeded") ? 1 : 0),
                                was.jobsFailed() + (event.status().equals("failed") ? 1 : 0),
                                was.vmsStarted() + (booted ? 1 : 0)));
            }
        }
        if (!news.isEmpty()) {
            measureSoon();
        }
    }

    private void measureSoon() {
        Supplier<CompletableFuture<TrendsView.QueueDepth>> measure = gauge;
        if (measure != null && !measuring) {
            measuring = true;
            CompletableFuture.runAsync(
                            this::stopMeasuring, CompletableFuture.delayedExecutor(STEP_SECONDS, TimeUnit.SECONDS))
                    .thenCompose(due -> measure.get())
                    .thenAccept(this::with)
                    .exceptionally(failure -> {
                        LOG.debug("The queue was not measured: {}", failure.toString());
                        return null;
                    });
        }
    }

    private synchronized void stopMeasuring() {
        measuring = false;
    }

    /** Adds the latest measure, and drops what is over an hour older. */
    public synchronized TrendsView with(TrendsView.QueueDepth now) {
        Instant oldest = now.at().minus(KEPT);
        depths.put(step(now.at()), now);
        // The last one before then still held at that time.
        depths.headMap(requireNonNullElse(depths.floorKey(oldest), oldest)).clear();
        throughput.headMap(oldest).clear();
        return new TrendsView(
                began.isAfter(oldest) ? began : oldest, List.copyOf(depths.values()), List.copyOf(throughput.values()));
    }

    private static Instant step(Instant time) {
        return Instant.ofEpochSecond(time.getEpochSecond() - time.getEpochSecond() % STEP_SECONDS);
    }
}
