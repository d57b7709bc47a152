package dev.drover.server.api.user;

import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.auth.LoginView;
import dev.drover.server.auth.Logins;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/logins}. */
public final class LoginRoutes implements Resource {
    private final Logins logins;

    public LoginRoutes(Logins logins) {
        this.logins = logins;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("createLogin", "POST /v1/logins", Access.VIEWER)
                        .summary("Make the secret of a login link, which can be redeemed once")
                        .gives(201, Body.json(LoginView.class))
                        .to(this::create),
                Route.of("redeemLogin", "POST /v1/logins/redeem", Access.LOGIN)
                        .summary("Exchange a login link's secret, sent as the bearer token, for a token of its maker's")
                        .gives(201, Body.json(LoginView.class))
                        .to(this::redeem));
    }

    CompletableFuture<LoginView> create(Call call) {
        return logins.create(call.caller(), call.token());
    }

    CompletableFuture<LoginView> redeem(Call call) {
        return logins.redeem(call.caller()).thenApply(login -> call.cameWithoutTls() ? logins.sealed(login) : login);
    }
}
