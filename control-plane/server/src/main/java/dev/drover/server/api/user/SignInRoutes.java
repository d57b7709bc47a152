package dev.drover.server.api.user;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.user.ProviderView;
import dev.drover.protocol.api.user.SignInCode;
import dev.drover.protocol.api.user.SignInSpec;
import dev.drover.protocol.api.user.SignInView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.auth.LoginView;
import dev.drover.server.auth.Logins;
import dev.drover.server.auth.SignIns;
import dev.drover.server.oidc.Provider;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** {@code /v1/sign-in}. */
public record SignInRoutes(@Nullable Provider provider, SignIns signIns, Logins logins) implements Resource {
    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("showProvider", "GET /v1/sign-in", Access.ANYONE)
                        .summary("Name the identity provider, if there is one")
                        .gives(200, Body.json(ProviderView.class))
                        .evenIfUnconfirmed()
                        .to(call -> completedFuture(new ProviderView(provider == null ? null : provider.issuer()))),
                Route.of("beginSignIn", "POST /v1/sign-in", Access.ANYONE)
                        .summary("Begin a sign-in with the identity provider")
                        .takes(Body.json(SignInSpec.class))
                        .gives(200, Body.json(SignInView.class))
                        .to(call -> required().begin(call.body(SignInSpec.class).checked())),
                Route.of("finishSignIn", "POST /v1/sign-in/finish", Access.ANYONE)
                        .summary("Exchange the provider's code for a token that lasts 12 hours")
                        .takes(Body.json(SignInCode.class))
                        .gives(201, Body.json(LoginView.class))
                        .to(this::finish),
                Route.of("signOut", "POST /v1/sign-out", Access.VIEWER)
                        .summary("Revoke the token that this request is sent with")
                        .to(call -> logins.signOut(call.caller(), call.token())));
    }

    private CompletableFuture<LoginView> finish(Call call) {
        return required()
                .finish(call.body(SignInCode.class).checked())
                .thenCompose(signIns::admit)
                .thenApply(login -> call.cameWithoutTls() ? logins.sealed(login) : login);
    }

    private Provider required() {
        if (provider == null) {
            throw new Refusal(
                            Refusal.Code.NOT_FOUND,
                            "This server has no identity provider.",
                            "Ask an admin for a token, or to start it with --oidc-issuer.")
                    .exception();
        }
        return provider;
    }
}
