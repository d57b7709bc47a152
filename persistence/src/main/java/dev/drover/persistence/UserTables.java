package dev.drover.persistence;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.StatementContext;
import org.jspecify.annotations.Nullable;

/** The users and their tokens, and through {@link #hosts} the hosts' credentials, within one transaction. A token is stored only as its SHA-256. */
public final class UserTables {
    private static final String TOKEN = "id, sha256, account, note, origin, created_at, expires_at";

    private static final String LOGIN = "id, sha256, account, maker_sha256, claim, expires_at, session";
    private static final String USER = "name, role, added_at, hosts, subject, groups, groups_until, by_provider";

    /** Ends a query that is given a token's hash, and has no row if that token was revoked. */
    static final String MAKERS = "makers || id FROM token WHERE sha256 = ? AND NOT revoked LIMIT 1";

    private final Handle handle;

    /** Only those hosts may speak for the account, if there is such a list. */
    public record User(
            String name,
            String role,
            Instant addedAt,
            @Nullable List<String> hosts,
            @Nullable SignIn signIn) {
        public boolean wasAddedByAdmin() {
            return signIn == null || !signIn.madeUser();
        }
    }

    /**
     * A user's last sign-in with the identity provider.
     *
     * @param subject the provider's own lasting name for them
     * @param until when its word on their groups lapses
     * @param madeUser no admin has added them
     */
    public record SignIn(String subject, List<String> groups, Instant until, boolean madeUser) {}

    /**
     * A token that has not been revoked.
     *
     * @param origin the file that holds it, for a server's own
     */
    public record Token(
            long id,
            String sha256,
            String user,
            @Nullable String note,
            @Nullable String origin,
            Instant createdAt,
            @Nullable Instant expiresAt) {}

    /** A Unix account that gets no token from a host. */
    public record ShutOut(String name, Instant since) {}

    /**
     * A login link that has not been used, or the session that one from a host's socket was exchanged for.
     *
     * @param makerSha256 that of the token that made it
     * @param claim what that token says, if it came from a host's socket and so has no row
     */
    public record Login(
            long id,
            String sha256,
            String user,
            String makerSha256,
            @Nullable String claim,
            Instant expiresAt,
            boolean session) {}

    /** All that there is, and the database's time when it was read. */
    public record Contents(
            List<User> users,
            List<Token> tokens,
            List<ShutOut> shutOut,
            List<Login> logins,
            List<HostTables.Credential> credentials,
            List<HostTables.Invitation> invitations,
            Instant at) {}

    private UserTables(Handle handle) {
        this.handle = handle;
    }

    /** Blocks. */
    public static Contents read(Database database) {
        return database.transact(handle -> {
            handle.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            return new UserTables(handle).contents();
        });
    }

    /** Blocks. */
    public static List<Revocations.Revocation> readRevocations(Database database) {
        return database.transact(handle -> new UserTables(handle).revocations().latest());
    }

    /** Blocks. Changes take turns across the cluster, so what one has checked still holds when it commits. */
    public static <T> T change(Database database, Function<UserTables, T> change) {
        return database.transact(handle -> {
            handle.execute("LOCK TABLE account IN EXCLUSIVE MODE");
            T result = change.apply(new UserTables(handle));
            // A server's own token is remembered as revoked, since its file would bring it back.
            handle.execute(
                    "DELETE FROM token WHERE origin IS NULL AND (revoked OR expires_at < now() - interval '30 days')");
            handle.execute("NOTIFY " + Presence.TOKENS);
            return result;
        });
    }

    public void note(String by, String action, String subject) {
        Audit.note(handle, by, action, subject);
    }

    public Revocations revocations() {
        return new Revocations(handle, this);
    }

    public HostTables hosts() {
        return new HostTables(handle);
    }

    public Contents contents() {
        return new Contents(
                handle.select("SELECT " + USER + " FROM account ORDER BY name")
                        .map(UserTables::user)
                        .list(),
                handle.select("SELECT " + TOKEN + " FROM token WHERE NOT revoked ORDER BY id")
                        .map(UserTables::token)
                        .list(),
                handle.select("SELECT name, since FROM shut_out ORDER BY name")
                        .map((row, context) -> new ShutOut(row.getString(1), Rows.time(row, 2)))
                        .list(),
                logins(),
                hosts().credentials(),
                hosts().invitations(),
                handle.select("SELECT clock_timestamp()")
                        .map((row, context) -> Rows.time(row, 1))
                        .one());
    }

    /** Adds the user, or changes their role. */
    public User putUser(String name, String role) {
        return handle.select("""
                        INSERT INTO account (name, role) VALUES (?, ?)
                        ON CONFLICT (name) DO UPDATE SET role = excluded.role, by_provider = false RETURNING\s""" + USER, name, role).map(UserTables::user).one();
    }

    /** Adds the user if they are new. */
    public int signIn(String name, String role, SignIn signIn) {
        return handle.execute(
                """
                INSERT INTO account (name, role, subject, groups, groups_until, by_provider) VALUES (?, ?, ?, ?::text[], ?, ?)
                ON CONFLICT (name) DO UPDATE
                SET role = excluded.role, subject = excluded.subject, groups = excluded.groups, groups_until = excluded.groups_until""",
                name,
                role,
                signIn.subject(),
                Rows.texts(signIn.groups()),
                signIn.until().atOffset(ZoneOffset.UTC),
                signIn.madeUser());
    }

    /** One that stands on no other. */
    public Token addSignInToken(String sha256, String user, Instant expiry) {
        return handle.select(
                        "INSERT INTO token (sha256, account, note, expires_at) VALUES (?, ?, 'sign-in', ?) RETURNING "
                                + TOKEN,
                        sha256,
                        user,
                        expiry.atOffset(ZoneOffset.UTC))
                .map(UserTables::token)
                .one();
    }

    public int setHosts(String name, @Nullable List<String> hosts) {
        return handle.execute("UPDATE account SET hosts = ?::text[] WHERE name = ?", Rows.texts(hosts), name);
    }

    public void rotateKeys(
            Function<String, ClusterRecord.Credential> generator,
            BiFunction<ClusterRecord.Credential, ClusterRecord.Credential, String> endorse) {
        ClusterRecord.rotate(handle, generator, endorse);
    }

    public int shutOut(String name) {
        return handle.execute("INSERT INTO shut_out (name) VALUES (?) ON CONFLICT DO NOTHING", name);
    }

    public int letIn(String name) {
        return handle.execute("DELETE FROM shut_out WHERE name = ?", name);
    }

    /** Also shuts them out, or they would be back at once as a plain Unix user. */
    public int removeUser(String name) {
        shutOut(name);
        handle.execute("DELETE FROM invitation WHERE created_by = ?", name);
        revokeWhere("account = ?", name);
        return handle.execute("DELETE FROM account WHERE name = ?", name);
    }

    /** Empty if the token that it is made with has just been revoked. */
    public Optional<Token> addToken(
            String sha256, String user, @Nullable String note, Instant expiry, String makerSha256) {
        return handle.select(
                        "INSERT INTO token (sha256, account, note, expires_at, makers) SELECT ?, ?, ?, ?, " + MAKERS
                                + " RETURNING " + TOKEN,
                        sha256,
                        user,
                        note,
                        expiry.atOffset(ZoneOffset.UTC),
                        makerSha256)
                .map(UserTables::token)
                .findOne();
    }

    /** A new token from the same origin replaces the old. */
    public int putServerToken(String origin, String sha256, String user) {
        return handle.execute("""
                INSERT INTO token (origin, sha256, account) VALUES (?, ?, ?)
                ON CONFLICT (origin) DO UPDATE SET sha256 = excluded.sha256, account = excluded.account, revoked = false""", origin, sha256, user);
    }

    /** Also revokes its copies: servers may have been given the same file. */
    public int revoke(Token token) {
        return revokeWhere("sha256 = ?", token.sha256());
    }

    /** With every token and invitation that was made with one of them, however indirectly. */
    int revokeWhere(String condition, Object... arguments) {
        return handle.execute(
                "WITH ended AS (SELECT array_agg(id) AS ids FROM token WHERE " + condition + "),"
                        + " invitations AS (DELETE FROM invitation USING ended WHERE makers && ids)"
                        + " UPDATE token SET revoked = true FROM ended WHERE makers || id && ids",
                arguments);
    }

    public boolean isMadeWith(String sha256, Token maker) {
        return handle.select(
                        "SELECT EXISTS (SELECT FROM token WHERE sha256 = ? AND ? = ANY(makers))", sha256, maker.id())
                .mapTo(boolean.class)
                .one();
    }

    public boolean isRevoked(String sha256) {
        return handle.select("SELECT EXISTS (SELECT FROM token WHERE revoked AND sha256 = ?)", sha256)
                .mapTo(boolean.class)
                .one();
    }

    public List<Login> logins() {
        return handle.select("SELECT " + LOGIN + " FROM login WHERE expires_at > now()")
                .map(UserTables::login)
                .list();
    }

    public Login addLogin(
            String sha256,
            String user,
            String makerSha256,
            @Nullable String claim,
            Duration lifetime,
            boolean session) {
        return handle.select(
                        "INSERT INTO login (sha256, account, maker_sha256, claim, expires_at, session) VALUES (?, ?, ?, ?, now() + ? * interval '1 second', ?) RETURNING "
                                + LOGIN,
                        sha256,
                        user,
                        makerSha256,
                        claim,
                        lifetime.toSeconds(),
                        session)
                .map(UserTables::login)
                .one();
    }

    /** Drops the links that have expired, and all but this many of the user's latest. */
    public int pruneLogins(String user, int kept) {
        return handle.execute(
                "DELETE FROM login WHERE expires_at <= now() OR id IN (SELECT id FROM login WHERE account = ? ORDER BY id DESC OFFSET ?)",
                user,
                kept);
    }

    /** Only one taker gets it. */
    public Optional<Login> takeLogin(long id) {
        return handle.select("DELETE FROM login WHERE id = ? AND expires_at > now() RETURNING " + LOGIN, id)
                .map(UserTables::login)
                .findOne();
    }

    private static Login login(ResultSet row, StatementContext context) throws SQLException {
        return new Login(
                row.getLong(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5),
                Rows.time(row, 6),
                row.getBoolean(7));
    }

    private static User user(ResultSet row, StatementContext context) throws SQLException {
        return new User(
                row.getString(1),
                row.getString(2),
                Rows.time(row, 3),
                Rows.textsOrNull(row, 4),
                row.getString(5) == null
                        ? null
                        : new SignIn(
                                row.getString(5),
                                requireNonNull(Rows.textsOrNull(row, 6)),
                                Rows.time(row, 7),
                                row.getBoolean(8)));
    }

    private static Token token(ResultSet row, StatementContext context) throws SQLException {
        return new Token(
                row.getLong(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5),
                Rows.time(row, 6),
                Rows.timeOrNull(row, 7));
    }
}
