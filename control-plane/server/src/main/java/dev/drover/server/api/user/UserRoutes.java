package dev.drover.server.api.user;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Audit;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.user.AuditView;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.RoleChange;
import dev.drover.protocol.api.user.ShutOutView;
import dev.drover.protocol.api.user.TokenSpec;
import dev.drover.protocol.api.user.TokenView;
import dev.drover.protocol.api.user.UserSpec;
import dev.drover.protocol.api.user.UserView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.auth.Users;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/users}, {@code /v1/tokens}, {@code /v1/audit} and {@code /v1/whoami}. */
public final class UserRoutes implements Resource {
    private final Users users;

    private final Audit audit;

    public UserRoutes(Users users, Audit audit) {
        this.audit = audit;
        this.users = users;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("whoami", "GET /v1/whoami", Access.VIEWER)
                        .summary("Show the caller")
                        .gives(200, Body.json(UserView.class))
                        .to(this::self),
                Route.of("addUser", "POST /v1/users", Access.ADMIN)
                        .summary("Add a user")
                        .takes(Body.json(UserSpec.class))
                        .gives(201, Body.json(UserView.class))
                        .to(this::add),
                Route.of("listUsers", "GET /v1/users", Access.ADMIN)
                        .summary("List users")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(UserView.class))
                        .to(this::list),
                Route.of("showUser", "GET /v1/users/{name}", Access.ADMIN)
                        .summary("Show a user")
                        .gives(200, Body.json(UserView.class))
                        .to(call -> show(call.path("name"))),
                Route.of("setRole", "POST /v1/users/{name}/set-role", Access.ADMIN)
                        .summary("Change a user's role")
                        .takes(Body.json(RoleChange.class))
                        .gives(200, Body.json(UserView.class))
                        .to(this::setRole),
                Route.of("deleteUser", "DELETE /v1/users/{name}", Access.ADMIN)
                        .summary("Remove a user and their tokens, and shut them out")
                        .to(this::remove),
                Route.of("shutOut", "POST /v1/users/{name}/shut-out", Access.ADMIN)
                        .summary("Give a Unix account no token from any host, until it is added as a user")
                        .to(this::shutOut),
                Route.of("listShutOut", "GET /v1/shut-out", Access.ADMIN)
                        .summary("List the Unix accounts that are shut out")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(ShutOutView.class))
                        .to(this::listShutOut),
                Route.of("createToken", "POST /v1/tokens", Access.VIEWER)
                        .summary("Make a token for the caller or, as an admin, for anyone")
                        .mayTake(Body.json(TokenSpec.class))
                        .gives(201, Body.json(TokenView.class))
                        .to(this::createToken),
                Route.of("listTokens", "GET /v1/tokens", Access.VIEWER)
                        .summary("List the caller's tokens or, as an admin, everyone's")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(TokenView.class))
                        .to(this::listTokens),
                Route.of("revokeToken", "DELETE /v1/tokens/{id}", Access.VIEWER)
                        .summary("Revoke a token, and those that were made with it")
                        .to(this::revokeToken),
                Route.of("rotateKeys", "POST /v1/keys/rotate", Access.ADMIN)
                        .summary("Replace the cluster's keys")
                        .to(this::rotateKeys),
                Route.of("audit", "GET /v1/audit", Access.ADMIN)
                        .summary("Who changed users, tokens, hosts' credentials, images and networks, oldest first")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(AuditView.class))
                        .to(this::audit));
    }

    CompletableFuture<UserView> add(Call call) {
        return users.add(call.caller(), call.body(UserSpec.class).checked());
    }

    CompletableFuture<Page<UserView>> list(Call call) {
        String after = call.after(".+");
        return completedFuture(Pages.of(
                call, users.all().filter(user -> user.name().compareTo(after) > 0), UserView::name));
    }

    CompletableFuture<UserView> show(String name) {
        return completedFuture(users.named(name));
    }

    CompletableFuture<UserView> self(Call call) {
        return completedFuture(users.self(call.caller()));
    }

    CompletableFuture<Void> shutOut(Call call) {
        return users.shutOut(call.caller(), UserSpec.account(call.path("name")));
    }

    CompletableFuture<Page<ShutOutView>> listShutOut(Call call) {
        String after = call.after(".+");
        return completedFuture(Pages.of(
                call, users.allShutOut().filter(account -> account.name().compareTo(after) > 0), ShutOutView::name));
    }

    CompletableFuture<UserView> setRole(Call call) {
        return users.setRole(
                call.caller(),
                call.path("name"),
                Role.named(call.body(RoleChange.class).role()));
    }

    CompletableFuture<Void> remove(Call call) {
        return users.remove(call.caller(), call.path("name"));
    }

    CompletableFuture<TokenView> createToken(Call call) {
        TokenSpec spec = call.bodyOr(new TokenSpec(null, null, null), TokenSpec.class);
        return users.createToken(call.caller(), call.token(), spec.checked());
    }

    CompletableFuture<Void> rotateKeys(Call call) {
        return users.rotateKeys(call.caller());
    }

    CompletableFuture<Page<TokenView>> listTokens(Call call) {
        long after = call.afterNumber();
        return completedFuture(Pages.of(
                call,
                users.tokensFor(call.caller()).filter(token -> Long.parseLong(token.id()) > after),
                TokenView::id));
    }

    CompletableFuture<Void> revokeToken(Call call) {
        return users.revoke(call.caller(), call.token(), call.path("id"));
    }

    CompletableFuture<Page<AuditView>> audit(Call call) {
        return audit.after(call.afterNumber(), call.limit() + 1)
                .thenApply(notes -> Pages.of(
                        call,
                        notes.stream()
                                .map(note -> new AuditView(
                                        Long.toString(note.id()), note.at(), note.by(), note.action(), note.subject())),
                        AuditView::id));
    }
}
