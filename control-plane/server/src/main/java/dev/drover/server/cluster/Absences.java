package dev.drover.server.cluster;

import dev.drover.persistence.ServerHeartbeat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * For how many of this server's own heartbeats the database has not heard each of the others. They are counted, not timed,
 * so that an outage of the database, or of this server, is held against nobody.
 */
record Absences(String self, Map<String, Absence> servers) {
    /** Well over the time by which servers differ in finding a database that has come back. */
    private static final int MOST_MISSED = 10;

    record Absence(ServerHeartbeat last, int missed) {}

    Absences(String self) {
        this(self, Map.of());
    }

    Absences next(List<ServerHeartbeat> roster) {
        boolean heard = roster.stream().anyMatch(server -> server.address().equals(self) && isNews(server));
        Map<String, Absence> next = new HashMap<>();
        for (ServerHeartbeat server : roster) {
            Absence before = servers.get(server.address());
            next.put(
                    server.address(),
                    new Absence(server, before == null || isNews(server) ? 0 : before.missed() + (heard ? 1 : 0)));
        }
        return new Absences(self, next);
    }

    private boolean isNews(ServerHeartbeat server) {
        Absence before = servers.get(server.address());
        return before == null || !before.last().heardAt().equals(server.heardAt());
    }

    /** Those to strike off: the dead, whom both the database and the cluster have lost, and the long unheard. */
    Set<String> lapsed(Set<String> unreachable) {
        Set<String> lapsed = new TreeSet<>();
        servers.forEach((address, absence) -> {
            if (absence.missed() >= MOST_MISSED || (!absence.last().connected() && unreachable.contains(address))) {
                lapsed.add(address);
            }
        });
        return lapsed;
    }

    /** A server that is itself struck off has no say about the others. */
    boolean isStruckOff(String address) {
        return servers.containsKey(self) && !servers.containsKey(address);
    }
}
