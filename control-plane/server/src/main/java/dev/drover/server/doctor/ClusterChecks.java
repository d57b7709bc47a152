package dev.drover.server.doctor;

import dev.drover.persistence.Checkup;
import dev.drover.protocol.Finding;
import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.server.scheduler.SchedulerPause;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Judges the database, the servers and the scheduler. */
public final class ClusterChecks {
    private static final String CLUSTER = "cluster";
    private static final long LONG_BACKLOG = 100_000;

    private ClusterChecks() {}

    public static List<Finding> of(Checkup checkup, Instant now) {
        Finding.Check servers = new Finding.Check(CLUSTER, "servers");
        String answering = checkup.servers() + (checkup.servers() == 1 ? " server is" : " servers are")
                + " in touch with the database";
        return List.of(
                database(checkup),
                checkup.silentServers() == 0
                        ? servers.ok(answering + ".")
                        : servers.warning(
                                answering + ", and " + checkup.silentServers() + " not.",
                                "Read the logs of the silent ones. The others take over their work unaided."),
                Finding.ofClock(CLUSTER, Duration.between(checkup.clock(), now), "the database's"));
    }

    private static Finding database(Checkup checkup) {
        Finding.Check database = new Finding.Check(CLUSTER, "database");
        String use = "PostgreSQL " + checkup.version() + " has " + checkup.connections() + " of "
                + checkup.mostConnections() + " connections in use.";
        if (!checkup.unsafeSettings().isEmpty()) {
            return database.fault(
                    "PostgreSQL runs without " + String.join(" and ", checkup.unsafeSettings())
                            + ", so a power cut can lose work that was acknowledged.",
                    "Turn that on in postgresql.conf, and reload it.");
        } else if (checkup.backlog() > LONG_BACKLOG) {
            return database.warning(
                    "Lists are " + checkup.backlog() + " events behind.",
                    "Look at the load of the database's machine, and at the servers' logs.");
        }
        return checkup.connections() * 10L > checkup.mostConnections() * 8L
                ? database.warning(use, "Raise max_connections: each server needs 12.")
                : database.ok(use);
    }

    public static Finding of(SchedulerView view, SchedulerPause position) {
        Finding.Check scheduler = new Finding.Check(CLUSTER, "scheduler");
        if (position.restoredAt() != null) {
            return scheduler.fault(
                    "It was paused at " + position.restoredAt()
                            + ", because the database was restored or rewound. Requests from the lost time are forgotten.",
                    "Follow 'After a rewind' in docs/recovery.md: look over the queued and the held jobs, and then run drover scheduler resume.");
        }
        return view.paused()
                ? scheduler.warning("It is paused, so nothing new starts.", "Run drover scheduler resume.")
                : scheduler.ok("It is placing work.");
    }

    /** The site's own, if this server has one. */
    public static Finding of(@Nullable X509Certificate certificate, Instant now) {
        return certificate == null
                ? new Finding.Check(CLUSTER, "certificate")
                        .ok("The cluster's own authority signs them, and they do not expire.")
                : Finding.ofCertificate(CLUSTER, certificate, now);
    }

    public static Finding unanswered(String check, String why) {
        return new Finding.Check(CLUSTER, check)
                .fault(
                        why,
                        "Check that PostgreSQL runs and has disk space, that the servers reach it and each other, and read their logs.");
    }
}
