package dev.drover.protocol.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Why work waits, by the scheduler's own values. Each host is counted once, under the first thing that rules it out. */
public record WhyView(String id, String state, @Nullable String reason, List<Ruling> rulings) {
    /** The hosts that are named are the first few. */
    public record Ruling(String cause, int count, List<String> hosts) {}
}
