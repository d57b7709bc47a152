package dev.drover.server.auth;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.UserTables;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.ShutOutView;
import dev.drover.protocol.api.user.TokenSpec;
import dev.drover.protocol.api.user.TokenView;
import dev.drover.protocol.api.user.UserList;
import dev.drover.protocol.api.user.UserSpec;
import dev.drover.protocol.api.user.UserView;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules for changing users and their tokens. */
public final class Users {
    private static final int MOST_TOKENS_EACH = 1000;

    private final Tokens tokens;

    public Users(Tokens tokens) {
        this.tokens = tokens;
    }

    /** By name. */
    public Stream<UserView> all() {
        return tokens.contents().users().stream().map(Users::view);
    }

    public UserView named(String name) {
        return view(existing(tokens.contents(), name));
    }

    /** With the role that their token gives, which for a voucher may be less than the user's own. */
    public UserView self(Caller caller) {
        return new UserView(
                caller.name(),
                requireNonNull(caller.role()),
                find(tokens.contents(), caller.name())
                        .map(UserTables.User::addedAt)
                        .orElse(null),
                null);
    }

    /** By name. */
    public Stream<ShutOutView> allShutOut() {
        return tokens.contents().shutOut().stream().map(account -> new ShutOutView(account.name(), account.since()));
    }

    /** The account need not be a user's. If it is, the user's own tokens stand. */
    public CompletableFuture<Void> shutOut(Caller caller, String account) {
        return tokens.change(tables -> {
                    tables.note(caller.name(), "shut-out", account);
                    return tables.shutOut(account);
                })
                .thenAccept(added -> {});
    }

    /** Adding the same user again lets them in if they were shut out, and replaces their hosts if it names any. */
    public CompletableFuture<UserView> add(Caller caller, UserSpec spec) {
        String role = requireNonNull(spec.role());
        return tokens.change(tables -> {
            if (find(tables.contents(), spec.name())
                    .filter(user -> !user.role().equals(role))
                    .isPresent()) {
                throw new Refusal(
                                Refusal.Code.ALREADY_EXISTS,
                                "The user '" + spec.name() + "' already exists, with another role.",
                                "Use drover user set-role.")
                        .exception();
            }
            tables.letIn(spec.name());
            tables.note(caller.name(), "add-user", spec.name() + " as " + role);
            boolean anyHost = tables.putUser(spec.name(), role).hosts() == null;
            List<String> hosts =
                    spec.hosts() == null && anyHost && spec.name().equals("root") ? List.of() : spec.hosts();
            if (hosts != null && hosts.contains(UserList.EVERYONE)) {
                tables.setHosts(spec.name(), null);
            } else if (hosts != null) {
                tables.setHosts(spec.name(), hosts);
                tables.note(caller.name(), "limit-hosts", spec.name() + " to [" + String.join(",", hosts) + "]");
            }
            return view(existing(tables.contents(), spec.name()));
        });
    }

    public CompletableFuture<UserView> setRole(Caller caller, String name, Role role) {
        return tokens.change(tables -> {
            UserTables.Contents contents = tables.contents();
            UserTables.User user = existing(contents, name);
            if (role != Role.ADMIN) {
                requireDispensable(contents, user);
            }
            tables.note(caller.name(), "set-role", name + " as " + role);
            return view(tables.putUser(name, role.toString()));
        });
    }

    public CompletableFuture<Void> remove(Caller caller, String name) {
        return tokens.change(tables -> {
                    UserTables.Contents contents = tables.contents();
                    requireDispensable(
                            contents,
                            find(contents, name)
                                    .orElseThrow(() -> new Refusal(
                                                    Refusal.Code.NOT_FOUND,
                                                    "There is no user '" + Checks.shortened(name) + "'.",
                                                    "See drover user list. For a Unix account that was never added, use drover user shut-out.")
                                            .exception()));
                    tables.note(caller.name(), "delete-user", name);
                    return tables.removeUser(name);
                })
                .thenAccept(removed -> {});
    }

    /** Oldest first: the caller's own, or everyone's for an admin. */
    public Stream<TokenView> tokensFor(Caller caller) {
        requireOwnToken(caller);
        return visible(tokens.contents(), caller).map(token -> view(token, null));
    }

    public CompletableFuture<TokenView> createToken(Caller caller, String callersToken, TokenSpec spec) {
        requireOwnToken(caller);
        String name = requireNonNullElse(spec.user(), caller.name());
        if (!name.equals(caller.name()) && !caller.isAtLeast(Role.ADMIN)) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "Only an admin may make a token for another user.",
                            "Leave the user out.")
                    .exception();
        }
        String secret = Secrets.next();
        return tokens.change(tables -> {
            UserTables.Contents contents = tables.contents();
            UserTables.User user = existing(contents, name);
            // Or they would keep their role after the provider had taken them out of its group.
            if (!existing(contents, caller.name()).wasAddedByAdmin()) {
                throw new Refusal(
                                Refusal.Code.FORBIDDEN,
                                "Your role comes from the identity provider, so it lasts only as long as a sign-in.",
                                "Use drover login, or ask an admin to add you with drover user add.")
                        .exception();
            }
            requireRoomForToken(contents, name);
            UserTables.Token token = tables.addToken(
                            Secrets.hash(secret),
                            user.name(),
                            spec.note(),
                            contents.at().plus(spec.lifetime()),
                            Secrets.hash(callersToken))
                    .orElseThrow(Users::justRevoked);
            tables.note(caller.name(), "create-token", token.id() + " of " + name);
            return view(token, secret);
        });
    }

    public CompletableFuture<Void> revoke(Caller caller, String callersToken, String id) {
        requireOwnToken(caller);
        return tokens.change(tables -> {
                    UserTables.Token token = visible(tables.contents(), caller)
                            .filter(held -> Long.toString(held.id()).equals(id))
                            .findFirst()
                            .orElseThrow(() -> unknown("token", id));
                    if (tables.isMadeWith(Secrets.hash(callersToken), token)) {
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "The token that you are using was made with token " + id
                                                + ", and would be revoked with it.",
                                        "Let the older one expire, or revoke it with itself or with another.")
                                .exception();
                    }
                    tables.note(caller.name(), "revoke-token", id + " of " + token.user());
                    return tables.revoke(token);
                })
                .thenAccept(revoked -> {});
    }

    /** Running work is not disturbed, and every token but those from hosts' sockets stands. */
    public CompletableFuture<Void> rotateKeys(Caller caller) {
        return tokens.change(tables -> {
                    tables.rotateKeys(
                            Identity::selfSigned,
                            (old, next) -> Identity.of(old).endorse(Identity.of(next)));
                    tables.note(caller.name(), "rotate-keys", "cluster");
                    return caller;
                })
                .thenAccept(rotated -> {});
    }

    static RefusedException justRevoked() {
        return new Refusal(
                        Refusal.Code.UNAUTHENTICATED, "The token has just been revoked.", "Ask an admin for another.")
                .exception();
    }

    static void requireRoomForToken(UserTables.Contents contents, String name) {
        if (contents.tokens().stream().filter(held -> name.equals(held.user())).count() >= MOST_TOKENS_EACH) {
            throw new Refusal(
                            Refusal.Code.OVER_LIMIT,
                            "The user '" + name + "' already has " + MOST_TOKENS_EACH + " tokens.",
                            "Revoke some first.")
                    .exception();
        }
    }

    /** Or a host could make a token that outlives its own credential, or revoke an admin's. */
    private static void requireOwnToken(Caller caller) {
        if (caller.kind() != Caller.Kind.USER) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "A token that came from a host's socket cannot make, list or revoke tokens.",
                            "Ask an admin for one of your own.")
                    .exception();
        }
    }

    private static Stream<UserTables.Token> visible(UserTables.Contents contents, Caller caller) {
        return contents.tokens().stream()
                .filter(token -> caller.isAtLeast(Role.ADMIN) || caller.name().equals(token.user()));
    }

    private static void requireDispensable(UserTables.Contents contents, UserTables.User user) {
        List<UserTables.User> admins = contents.users().stream()
                .filter(other -> Role.named(other.role()) == Role.ADMIN)
                .toList();
        if (admins.equals(List.of(user))) {
            throw new Refusal(
                            Refusal.Code.IN_USE,
                            "The user '" + user.name() + "' is the last admin.",
                            "Make another admin first.")
                    .exception();
        }
        if (contents.tokens().stream()
                .anyMatch(token -> token.origin() != null && user.name().equals(token.user()))) {
            throw new Refusal(
                            Refusal.Code.IN_USE,
                            "The user '" + user.name() + "' runs a server, and so is an admin.",
                            "If that server is gone for good, revoke its token first: see drover token list.")
                    .exception();
        }
    }

    static Optional<UserTables.User> find(UserTables.Contents contents, String name) {
        return contents.users().stream()
                .filter(user -> user.name().equals(name))
                .findFirst();
    }

    private static UserTables.User existing(UserTables.Contents contents, String name) {
        return find(contents, name).orElseThrow(() -> unknown("user", name));
    }

    private static RefusedException unknown(String noun, String name) {
        return new Refusal(
                        Refusal.Code.NOT_FOUND,
                        "There is no " + noun + " '" + Checks.shortened(name) + "'.",
                        "See drover " + noun + " list.")
                .exception();
    }

    private static UserView view(UserTables.User user) {
        return new UserView(user.name(), Role.named(user.role()), user.addedAt(), user.hosts());
    }

    private static TokenView view(UserTables.Token token, @Nullable String secret) {
        return new TokenView(
                Long.toString(token.id()),
                token.user(),
                token.origin() == null ? token.note() : token.origin(),
                token.createdAt(),
                token.expiresAt(),
                secret);
    }
}
