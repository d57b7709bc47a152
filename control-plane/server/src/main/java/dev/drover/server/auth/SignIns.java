package dev.drover.server.auth;

import dev.drover.persistence.UserTables;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.api.user.Role;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The rules by which the identity provider's word makes someone a user. */
public record SignIns(Tokens tokens) {
    /**
     * Who the provider says has signed in.
     *
     * @param subject its own name for them, which never passes to another person
     * @param role the highest that their groups give, if any does
     */
    public record Person(
            String subject,
            String name,
            List<String> groups,
            @Nullable Role role) {}

    public CompletableFuture<LoginView> admit(Person person) {
        String secret = Secrets.next();
        return tokens.change(tables -> {
            UserTables.Contents contents = tables.contents();
            Optional<UserTables.User> known = Users.find(contents, person.name());
            requireFreeName(contents, person, known.map(UserTables.User::signIn).orElse(null));
            Optional<UserTables.User> added = known.filter(UserTables.User::wasAddedByAdmin);
            String role = added.map(UserTables.User::role)
                    .or(() -> Optional.ofNullable(person.role()).map(Role::toString))
                    .orElseThrow(() -> forbidden(
                            "None of the groups of '" + person.name() + "' has a role in this cluster.",
                            "Ask an admin to add you, or to give one of them a role with --oidc-role."));
            Users.requireRoomForToken(contents, person.name());
            Instant until = contents.at().plus(Logins.TOKEN_LIFETIME);
            tables.signIn(
                    person.name(),
                    role,
                    new UserTables.SignIn(person.subject(), person.groups(), until, added.isEmpty()));
            UserTables.Token token = tables.addSignInToken(Secrets.hash(secret), person.name(), until);
            tables.note(person.name(), "sign-in", token.id() + " as " + role);
            return new LoginView(secret, until, Long.toString(token.id()));
        });
    }

    /** Some providers let people choose their names, and give an old name to someone new. */
    private static void requireFreeName(UserTables.Contents contents, Person person, UserTables.@Nullable SignIn last) {
        String name = person.name();
        if (name.equals("root")
                || contents.tokens().stream()
                        .anyMatch(
                                token -> token.origin() != null && token.user().equals(name))) {
            throw forbidden(
                    "'" + name + "' is root, or runs a server, and so cannot sign in through the provider.",
                    "Use drover console.");
        } else if (contents.shutOut().stream()
                .anyMatch(account -> account.name().equals(name))) {
            throw forbidden("'" + name + "' is shut out.", "Ask an admin to run: drover user add " + name);
        } else if (last != null && !last.subject().equals(person.subject())) {
            throw forbidden(
                    "Someone else has signed in as '" + name + "' before.",
                    "If that was you, ask an admin to delete the user and add it again.");
        }
    }

    private static RefusedException forbidden(String cause, String remedy) {
        return new Refusal(Refusal.Code.FORBIDDEN, cause, remedy).exception();
    }
}
