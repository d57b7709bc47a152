package dev.drover.persistence;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Handle;

/**
 * The notes of the audit trail that took access away, within one transaction. A server keeps its own copy, and carries
 * out again those that a rewind has lost.
 */
public final class Revocations {
    public static final int MOST_KEPT = 20_000;

    private static final List<String> ROLES = List.of("viewer", "user", "operator", "admin");

    private final Handle handle;
    private final UserTables users;

    /** The subject begins with the name or the id of what it is about. */
    public record Revocation(Instant at, String by, String action, String subject) {}

    Revocations(Handle handle, UserTables users) {
        this.handle = handle;
        this.users = users;
    }

    /** Oldest first, and to the millisecond, as JSON keeps them. A host that joins again gives up its earlier credential. */
    public List<Revocation> latest() {
        return handle.select("""
                        SELECT date_trunc('milliseconds', at), author, action, subject FROM (
                            SELECT * FROM audit
                            WHERE action IN ('revoke-token', 'revoke-host', 'join-host', 'revoke-invitation', 'delete-user', 'shut-out', 'set-role',
                                     'limit-hosts')
                            ORDER BY id DESC LIMIT ?) latest
                        ORDER BY at, id""", MOST_KEPT)
                .map((row, context) ->
                        new Revocation(Rows.time(row, 1), row.getString(2), row.getString(3), row.getString(4)))
                .list();
    }

    /** The hosts whose joining the database has lost, each with whether it has not been revoked since. They may be running work that it has as queued. */
    public Map<String, Boolean> hostsThatJoinedUnknown() {
        return handle.select("""
                SELECT host, joined FROM (
                    SELECT host, (array_agg(action ORDER BY at DESC))[1] = 'join-host' AS joined
                    FROM audit, split_part(subject, ' ', 1) host WHERE action IN ('join-host', 'revoke-host')
                    GROUP BY host HAVING bool_or(action = 'join-host')) latest
                LEFT JOIN host_credential USING (host) WHERE sha256 IS NULL OR joined AND revoked_at IS NOT NULL""")
                .map((row, context) -> Map.entry(row.getString(1), row.getBoolean(2)))
                .collectToMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    /** It never gives access, and spares what has been made or allowed since. */
    public void repeat(Revocation lost) {
        String[] words = lost.subject().split(" ", -1);
        String name = nameIn(lost.action(), lost.subject());
        OffsetDateTime at = lost.at().atOffset(ZoneOffset.UTC);
        switch (lost.action()) {
            case "revoke-token" ->
                users.revokeWhere(
                        "sha256 = (SELECT sha256 FROM token WHERE id::text = ? AND created_at <= ?)", name, at);
            case "revoke-invitation" ->
                handle.execute("DELETE FROM invitation WHERE id::text = ? AND created_at <= ?", name, at);
            case "revoke-host", "join-host" ->
                unlessSince(at, "join-host", name, () -> users.hosts().revoke(name));
            case "delete-user" -> unlessSince(at, "add-user", name, () -> users.removeUser(name));
            case "shut-out" -> unlessSince(at, "add-user", name, () -> users.shutOut(name));
            case "limit-hosts" ->
                unlessSince(
                        at,
                        "add-user",
                        name,
                        () -> handle.execute(
                                "UPDATE account SET hosts = ARRAY(SELECT host FROM unnest(?::text[]) host WHERE hosts IS NULL OR host = ANY(hosts)) WHERE name = ?",
                                hostsIn(lost.subject()),
                                name));
            default -> unlessSince(at, "set-role", name, () -> lowerRole(name, words[words.length - 1]));
        }
        handle.execute(
                "INSERT INTO audit (at, author, action, subject) VALUES (?, ?, ?, ?)",
                at,
                lost.by(),
                lost.action(),
                lost.subject());
    }

    /** The name or the id that a note is about. A user's name may hold blanks. */
    static String nameIn(String action, String subject) {
        return switch (action) {
            case "delete-user", "shut-out" -> subject;
            case "set-role" -> subject.replaceFirst(" as [a-z]+$", "");
            case "limit-hosts" -> subject.substring(0, subject.lastIndexOf(" to ["));
            default -> subject.split(" ", -1)[0];
        };
    }

    static String[] hostsIn(String subject) {
        String listed = subject.substring(subject.lastIndexOf('[') + 1, subject.length() - 1);
        return listed.isEmpty() ? new String[0] : listed.split(",", -1);
    }

    private void lowerRole(String name, String role) {
        Object higher = ROLES.subList(ROLES.indexOf(role) + 1, ROLES.size()).toArray(String[]::new);
        handle.execute("UPDATE account SET role = ? WHERE name = ? AND role = ANY(?)", role, name, higher);
    }

    private void unlessSince(OffsetDateTime at, String action, String name, Runnable change) {
        if (handle.select(
                        "SELECT FROM audit WHERE at > ? AND action = ? AND regexp_replace(subject, ' (as [a-z]+|by invitation [0-9]+)$', '') = ? LIMIT 1",
                        at,
                        action,
                        name)
                .map((row, context) -> name)
                .findOne()
                .isEmpty()) {
            change.run();
        }
    }
}
