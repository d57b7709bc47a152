package dev.drover.server.auth;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.Database;
import dev.drover.persistence.Revocations;
import dev.drover.persistence.Revocations.Revocation;
import dev.drover.persistence.UserTables;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This server's own copy of what has been revoked, so that a backup or a standby that is behind brings nothing back. */
final class KeptRevocations {
    private static final Logger LOG = LoggerFactory.getLogger(KeptRevocations.class);

    private record Stored(String clusterId, List<Revocation> revocations) {}

    private final Path file;
    private final Database database;
    private Stored kept;

    KeptRevocations(Path file, String clusterId, Database database) {
        this.file = file;
        this.database = database;
        try {
            Stored none = new Stored(clusterId, List.of());
            Stored found = Files.exists(file) ? Json.MAPPER.readValue(Files.readAllBytes(file), Stored.class) : none;
            kept = clusterId.equals(found.clusterId()) ? found : none;
        } catch (IOException e) {
            throw new CannotStartException(
                    file + " cannot be read.",
                    "Restore it from a backup, or remove it if the database has lost nothing.");
        }
    }

    /** Repeats those that the database lacks, and keeps those that are new. Blocks. */
    void reconcile() {
        List<Revocation> latest = UserTables.readRevocations(database);
        if (!lostFrom(latest).isEmpty()) {
            latest = UserTables.change(database, tables -> {
                List<Revocation> lost = lostFrom(tables.revocations().latest());
                lost.forEach(tables.revocations()::repeat);
                LOG.warn("Repeated {} revocations that the database had lost", lost.size());
                return tables.revocations().latest();
            });
        }
        if (!latest.equals(kept.revocations())) {
            kept = new Stored(kept.clusterId(), latest);
            try {
                AtomicFiles.write(file, Json.bytes(kept));
            } catch (IOException e) {
                LOG.error("Cannot write {}, so a restore could bring revoked tokens back: {}", file, e.toString());
            }
        }
    }

    private List<Revocation> lostFrom(List<Revocation> latest) {
        Set<Revocation> present = new HashSet<>(latest);
        Instant oldest = latest.size() < Revocations.MOST_KEPT
                ? Instant.MIN
                : latest.get(0).at();
        return kept.revocations().stream()
                .filter(revocation -> revocation.at().isAfter(oldest) && !present.contains(revocation))
                .toList();
    }
}
