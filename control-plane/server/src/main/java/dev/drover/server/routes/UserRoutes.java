package dev.drover.server.routes;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Audit;
import dev.drover.protocol.api.AuditView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.Role;
import dev.drover.protocol.api.RoleChange;
import dev.drover.protocol.api.ShutOutView;
import dev.drover.protocol.api.TokenSpec;
import dev.drover.protocol.api.TokenView;
import dev.drover.protocol.api.UserSpec;
import dev.drover.protocol.api.UserView;
import dev.drover.server.auth.Users;
import dev.drover.server.http.Call;
import dev.drover.server.http.Pages;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/users}, {@code /v1/tokens}, {@code /v1/audit} and {@code /v1/whoami}. */
final class UserRoutes {
    private final Users users;

    private final Audit audit;

    UserRoutes(Users users, Audit audit) {
        this.audit = audit;
        this.users = users;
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
