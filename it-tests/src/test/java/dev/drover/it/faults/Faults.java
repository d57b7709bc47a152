package dev.drover.it.faults;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * What was done to the cluster, as far as it excuses anything.
 *
 * @param counts by kind
 * @param rewinds the stretches whose writes the database lost
 */
public record Faults(Map<String, Integer> counts, List<Shutdown> shutdowns, List<Span> rewinds) {
    /** A job that has only just ended may be taken for one that the shutdown ended, if nobody has heard of its end. */
    private static final Duration UNREPORTED = Duration.ofSeconds(30);

    /** Orderly or by a power cut, from the first signal to the boot. */
    public record Shutdown(String host, Span span) {}

    public Faults() {
        this(new ConcurrentSkipListMap<>(), new CopyOnWriteArrayList<>(), new CopyOnWriteArrayList<>());
    }

    public int total() {
        return counts.values().stream().mapToInt(Integer::intValue).sum();
    }

    boolean mayHaveErased(Span span) {
        return rewinds.stream().anyMatch(span::overlaps);
    }

    boolean shutDown(String host, Span during) {
        return shutdowns.stream()
                .anyMatch(shutdown ->
                        shutdown.host().equals(host) && shutdown.span().overlaps(during));
    }

    boolean mayHaveInterrupted(Run run) {
        return shutDown(run.host(), untilReported(run));
    }

    /** Outputs are a write like any other, which the host makes once. */
    boolean mayHaveErasedOutputsOf(Run run) {
        return mayHaveErased(untilReported(run));
    }

    private static Span untilReported(Run run) {
        return new Span(run.start(), run.end() == null ? Instant.MAX : run.end().plus(UNREPORTED));
    }
}
