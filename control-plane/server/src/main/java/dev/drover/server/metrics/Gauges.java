package dev.drover.server.metrics;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;

/** What is read at one scrape. A host or a queue that has gone is simply not in the next. */
public final class Gauges {
    private final PrometheusMeterRegistry registry = Meters.newRegistry();

    /** The labels are names and values in turn. */
    public void set(String name, String description, double value, String... labels) {
        Gauge.builder(name, () -> value).description(description).tags(labels).register(registry);
    }

    public String text() {
        try {
            return registry.scrape();
        } finally {
            registry.close();
        }
    }
}
