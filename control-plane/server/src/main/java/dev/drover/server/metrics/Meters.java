package dev.drover.server.metrics;

import dev.drover.persistence.catalog.FeedEvent;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/** What is counted as it happens. */
public final class Meters {
    private static final int MOST_UNDER_WAY = 50_000;

    private final PrometheusMeterRegistry registry = newRegistry();
    private final Timer journal = histogram(
                    "journal.latency",
                    "From an actor's write until it is durable",
                    1,
                    2,
                    5,
                    10,
                    25,
                    50,
                    100,
                    250,
                    1000,
                    5000)
            .register(registry);
    private final Map<String, Timer> dispatch = Map.of("job", dispatchOf("job"), "vm", dispatchOf("vm"));
    private final Counter events = Counter.builder("events")
            .description("Events that have reached the feed, from any server")
            .register(registry);

    /** Only the catalog's thread knows it. */
    private final Map<String, Instant> placedAt = new LinkedHashMap<>();

    public Meters() {
        new JvmMemoryMetrics().bindTo(registry);
        new FileDescriptorMetrics().bindTo(registry);
    }

    static PrometheusMeterRegistry newRegistry() {
        PrometheusMeterRegistry made = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        made.config().meterFilter(new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                return id.withName("drover." + id.getName());
            }
        });
        return made;
    }

    private Timer dispatchOf(String kind) {
        return histogram(
                        "dispatch.latency",
                        "From a placement until its host has started the work",
                        10,
                        25,
                        50,
                        100,
                        250,
                        500,
                        1000,
                        2500,
                        10_000,
                        60_000)
                .tag("kind", kind)
                .register(registry);
    }

    private static Timer.Builder histogram(String name, String description, long... millis) {
        return Timer.builder(name)
                .description(description)
                .serviceLevelObjectives(
                        LongStream.of(millis).mapToObj(Duration::ofMillis).toArray(Duration[]::new));
    }

    public void journalled(long nanos) {
        journal.record(nanos, TimeUnit.NANOSECONDS);
    }

    /** A start is stamped by its host's clock, which may be behind. */
    public void hear(List<FeedEvent.Numbered> news) {
        events.increment(news.size());
        for (FeedEvent.Numbered numbered : news) {
            FeedEvent event = numbered.event();
            Timer timer = dispatch.get(event.kind());
            String key = event.kind() + event.id();
            if (timer != null && event.type().equals("placed")) {
                placedAt.put(key, event.at());
            } else if (timer != null && event.type().equals("started") && placedAt.containsKey(key)) {
                timer.record(
                        Math.max(
                                0,
                                Duration.between(placedAt.remove(key), event.at())
                                        .toMillis()),
                        TimeUnit.MILLISECONDS);
            }
            if (placedAt.size() > MOST_UNDER_WAY) {
                placedAt.remove(placedAt.keySet().iterator().next());
            }
        }
    }

    public String text() {
        return registry.scrape();
    }
}
