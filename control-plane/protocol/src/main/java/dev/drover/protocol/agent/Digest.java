package dev.drover.protocol.agent;

import java.time.Duration;
import java.util.Collection;
import java.util.List;

/** All the attempts that a host has. Its entity compares them with its ledger, and wakes only the work that differs. */
public record Digest(List<Entry> attempts) implements ToServer {
    /** How often an agent sends one at the usual pace. It also does on each new link, and when it is asked. */
    public static final Duration PERIOD = Duration.ofSeconds(30);

    public enum Phase {
        STARTING,
        RUNNING,
        ENDED
    }

    public record Entry(Attempt attempt, Phase phase) {}

    public static Digest of(Collection<? extends Report> reports) {
        return new Digest(reports.stream()
                .map(report -> new Entry(
                        report.attempt(),
                        report.hasEnded() ? Phase.ENDED : report.hasStarted() ? Phase.RUNNING : Phase.STARTING))
                .toList());
    }
}
