package dev.drover.server.auth;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.UserTables;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Secrets;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The rules for login links. A link stands on the token that made it: it lapses with that token, and what it is exchanged
 * for may do no more.
 */
public final class Logins {
    private static final Duration LINK_LIFETIME = Duration.ofMinutes(5);
    static final Duration TOKEN_LIFETIME = Duration.ofHours(12);
    private static final int MOST_EACH = 20;
    private static final int MOST_OPEN = 10_000;

    private final Tokens tokens;

    public Logins(Tokens tokens) {
        this.tokens = tokens;
    }

    public CompletableFuture<LoginView> create(Caller caller, String token) {
        String secret = Secrets.next();
        String claim = caller.kind() == Caller.Kind.VOUCHED ? TokenIndex.claimOf(token) : null;
        return tokens.change(tables -> {
            // A user's oldest links make way, so only a host that vouches for very many accounts can fill the table.
            tables.pruneLogins(caller.name(), MOST_EACH - 1);
            if (tables.logins().size() >= MOST_OPEN) {
                throw new Refusal(
                                Refusal.Code.OVERLOADED,
                                MOST_OPEN + " login links are open.",
                                "Try again in a few minutes.")
                        .exception();
            }
            UserTables.Login login = tables.addLogin(
                    Secrets.hash(secret), caller.name(), Secrets.hash(token), claim, LINK_LIFETIME, false);
            return new LoginView(secret, login.expiresAt(), null);
        });
    }

    public CompletableFuture<LoginView> redeem(Caller holder) {
        return tokens.change(tables -> {
            UserTables.Login login =
                    tables.takeLogin(Long.parseLong(holder.name())).orElseThrow(Logins::lapsed);
            UserTables.Contents contents = tables.contents();
            return login.claim() == null ? newToken(tables, contents, login) : newSession(tables, contents, login);
        });
    }

    public LoginView sealed(LoginView login) {
        return new LoginView(tokens.seal.seal(login.token()), login.expiresAt(), login.id());
    }

    private static LoginView newToken(UserTables tables, UserTables.Contents contents, UserTables.Login login) {
        Instant latest = contents.at().plus(TOKEN_LIFETIME);
        Instant expiry = contents.tokens().stream()
                .filter(maker -> maker.sha256().equals(login.makerSha256())
                        && maker.user().equals(login.user()))
                .map(maker -> requireNonNullElse(maker.expiresAt(), latest))
                .filter(contents.at()::isBefore)
                .findFirst()
                .map(makers -> makers.isBefore(latest) ? makers : latest)
                .orElseThrow(Logins::lapsed);
        Users.requireRoomForToken(contents, login.user());
        String secret = Secrets.next();
        UserTables.Token token = tables.addToken(
                        Secrets.hash(secret), login.user(), "console", expiry, login.makerSha256())
                .orElseThrow(Logins::lapsed);
        tables.note(login.user(), "create-token", token.id() + " of " + login.user());
        return new LoginView(secret, expiry, Long.toString(token.id()));
    }

    /** A host's word is no ground for a token, which would outlive the host's credential. */
    private static LoginView newSession(UserTables tables, UserTables.Contents contents, UserTables.Login login) {
        if (new TokenIndex(contents, contents.at())
                .voucherBehind(login)
                .filter(voucher -> contents.at().isBefore(voucher.expiry()))
                .isEmpty()) {
            throw lapsed();
        }
        String secret = Secrets.next();
        UserTables.Login session = tables.addLogin(
                Secrets.hash(secret), login.user(), login.makerSha256(), login.claim(), TOKEN_LIFETIME, true);
        return new LoginView(secret, session.expiresAt(), null);
    }

    /** Ends the token or the session that the request came with. */
    public CompletableFuture<Void> signOut(Caller caller, String token) {
        String hash = Secrets.hash(token);
        return tokens.change(tables -> {
                    Optional<UserTables.Token> own = tables.contents().tokens().stream()
                            .filter(held -> held.sha256().equals(hash))
                            .findFirst();
                    if (own.isPresent()) {
                        tables.note(caller.name(), "revoke-token", own.get().id() + " of " + caller.name());
                        return tables.revoke(own.get());
                    }
                    return tables.logins().stream()
                            .filter(session -> session.sha256().equals(hash))
                            .findFirst()
                            .map(session -> tables.takeLogin(session.id()))
                            .orElseThrow(() -> Refusal.invalid(
                                            "A token from a host's socket cannot be revoked by itself.",
                                            "Let it expire, which it does within 10 minutes.")
                                    .exception());
                })
                .thenAccept(ended -> {});
    }

    private static RefusedException lapsed() {
        return lapsedLink().exception();
    }

    public static Refusal lapsedLink() {
        return new Refusal(
                Refusal.Code.UNAUTHENTICATED,
                "The login link has been used, has expired or is not one of this cluster's, or the token that made it has lapsed.",
                "Run drover console for another.");
    }
}
