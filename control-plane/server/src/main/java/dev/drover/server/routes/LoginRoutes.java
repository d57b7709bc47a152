package dev.drover.server.routes;

import dev.drover.server.auth.LoginView;
import dev.drover.server.auth.Logins;
import dev.drover.server.http.Call;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/logins}. */
final class LoginRoutes {
    private final Logins logins;

    LoginRoutes(Logins logins) {
        this.logins = logins;
    }

    CompletableFuture<LoginView> create(Call call) {
        return logins.create(call.caller(), call.token());
    }

    CompletableFuture<LoginView> redeem(Call call) {
        return logins.redeem(call.caller()).thenApply(login -> call.cameWithoutTls() ? logins.sealed(login) : login);
    }
}
