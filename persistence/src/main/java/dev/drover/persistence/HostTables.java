package dev.drover.persistence;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.StatementContext;
import org.jspecify.annotations.Nullable;

/** The invitations and the hosts' credentials, within one transaction. A secret is stored only as its SHA-256. */
public final class HostTables {
    private static final String INVITATION = "id, sha256, host, hosts, joined, created_by, created_at, expires_at";

    private final Handle handle;

    /**
     * One that has not expired.
     *
     * @param host the only name under which it lets a host join, if it has one
     * @param hosts how many may join with it
     */
    public record Invitation(
            long id,
            String sha256,
            @Nullable String host,
            int hosts,
            int joined,
            String createdBy,
            Instant createdAt,
            Instant expiresAt) {}

    /** A host's latest, and the key that signs the tokens of its Unix users. */
    public record Credential(
            String host,
            String sha256,
            String signingKey,
            @Nullable Instant revokedAt) {
        @Override
        public String toString() {
            return "the credential of " + host;
        }
    }

    HostTables(Handle handle) {
        this.handle = handle;
    }

    public List<Invitation> invitations() {
        return handle.select("SELECT " + INVITATION + " FROM invitation WHERE expires_at > now() ORDER BY id")
                .map(HostTables::invitation)
                .list();
    }

    public List<Credential> credentials() {
        return handle.select("SELECT host, sha256, signing_key, revoked_at FROM host_credential")
                .map((row, context) ->
                        new Credential(row.getString(1), row.getString(2), row.getString(3), Rows.timeOrNull(row, 4)))
                .list();
    }

    /** Empty if the token that it is made with has just been revoked. */
    public Optional<Invitation> invite(
            String sha256, @Nullable String host, int hosts, String by, Duration lifetime, String makerSha256) {
        handle.execute("DELETE FROM invitation WHERE expires_at < now()");
        return handle.select(
                        "INSERT INTO invitation (sha256, host, hosts, created_by, expires_at, makers) SELECT ?, ?, ?, ?, now() + ? * interval '1 second', "
                                + UserTables.MAKERS + " RETURNING " + INVITATION,
                        sha256,
                        host,
                        hosts,
                        by,
                        lifetime.toSeconds(),
                        makerSha256)
                .map(HostTables::invitation)
                .findOne();
    }

    public boolean withdraw(long invitation) {
        return handle.execute("DELETE FROM invitation WHERE id = ?", invitation) == 1;
    }

    /** Takes one of the invitation's places, and replaces any credential that the host had. */
    public void join(Invitation invitation, String host, String sha256, String signingKey) {
        handle.execute("UPDATE invitation SET joined = joined + 1 WHERE id = ?", invitation.id());
        handle.execute("""
                INSERT INTO host_credential (host, sha256, signing_key) VALUES (?, ?, ?)
                ON CONFLICT (host) DO UPDATE SET sha256 = excluded.sha256, signing_key = excluded.signing_key, revoked_at = NULL""", host, sha256, signingKey);
    }

    /** Returns whether the host has ever joined. */
    public boolean revoke(String host) {
        return handle.execute(
                        "UPDATE host_credential SET revoked_at = coalesce(revoked_at, now()) WHERE host = ?", host)
                == 1;
    }

    private static Invitation invitation(ResultSet row, StatementContext context) throws SQLException {
        return new Invitation(
                row.getLong(1),
                row.getString(2),
                row.getString(3),
                row.getInt(4),
                row.getInt(5),
                row.getString(6),
                Rows.time(row, 7),
                Rows.time(row, 8));
    }
}
