package dev.drover.server.http;

import dev.drover.server.auth.LoginView;
import dev.drover.server.auth.Logins;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/logins}. */
final class LoginRoutes {
    private final Logins logins;

    LoginRoutes(Logins logins) {
        this.logins = logins;
    }

    CompletableFuture<LoginView> create(Call call) {
        String token = call.header("Authorization")
                .orElseThrow()
                .substring("Bearer ".length())
                .strip();
        return logins.create(call.caller(), token);
    }

    CompletableFuture<LoginView> redeem(Call call) {
        return logins.redeem(call.caller());
    }
}
