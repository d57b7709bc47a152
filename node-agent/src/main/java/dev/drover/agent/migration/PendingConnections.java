package dev.drover.agent.migration;

import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The connections that have not yet given a secret. They are few and brief, and a newcomer is never turned away. */
final class PendingConnections implements AutoCloseable {
    static final int ROOM = 32;

    private final Duration patience;
    private final Map<Socket, Long> waitingSince = new LinkedHashMap<>();
    private boolean closed;

    PendingConnections(Duration patience) {
        this.patience = patience;
    }

    /** When it is full, the address that has the most here loses its oldest: so a flood crowds out only itself. */
    synchronized void enter(Socket caller) {
        if (waitingSince.size() == ROOM) {
            Map<InetAddress, Long> counts = waitingSince.keySet().stream()
                    .collect(Collectors.groupingBy(Socket::getInetAddress, Collectors.counting()));
            dismiss(Collections.max(
                    waitingSince.keySet(),
                    Comparator.comparingLong(each -> counts.getOrDefault(each.getInetAddress(), 0L))));
        }
        waitingSince.put(caller, System.nanoTime());
        if (closed) {
            dismiss(caller);
        }
    }

    /** A time-out on each read would not do: a byte now and then would hold a place for ever. */
    synchronized void dismissOverdue() {
        long now = System.nanoTime();
        waitingSince.entrySet().stream()
                .filter(entry -> now - entry.getValue() > patience.toNanos())
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::dismiss);
    }

    synchronized void letIn(Socket caller) {
        waitingSince.remove(caller);
    }

    synchronized void dismiss(Socket caller) {
        waitingSince.remove(caller);
        MigrationSockets.hangUp(caller);
    }

    @Override
    public synchronized void close() {
        closed = true;
        List.copyOf(waitingSince.keySet()).forEach(this::dismiss);
    }
}
