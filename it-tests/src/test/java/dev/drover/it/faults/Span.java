package dev.drover.it.faults;

import java.time.Instant;

/** A stretch of time, by the one clock that all of a test's processes share. */
public record Span(Instant from, Instant to) {

    public static Span since(Instant from) {
        return new Span(from, Instant.now());
    }

    boolean overlaps(Span other) {
        return !from.isAfter(other.to) && !other.from.isAfter(to);
    }
}
