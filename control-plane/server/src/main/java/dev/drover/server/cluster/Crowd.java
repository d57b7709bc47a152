package dev.drover.server.cluster;

import dev.drover.protocol.agent.Pace;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the hosts whose links are on this server, which sets its {@link Pace}. */
final class Crowd {
    private final AtomicInteger hosts = new AtomicInteger();
    private final int cores = Runtime.getRuntime().availableProcessors();

    void arrived() {
        hosts.incrementAndGet();
    }

    void left() {
        hosts.decrementAndGet();
    }

    Pace pace() {
        return Pace.of(hosts.get(), cores);
    }
}
