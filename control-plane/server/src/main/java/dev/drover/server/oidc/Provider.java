package dev.drover.server.oidc;

import static java.util.Objects.requireNonNullElse;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import com.nimbusds.jwt.JWT;
import com.nimbusds.oauth2.sdk.AuthorizationCode;
import com.nimbusds.oauth2.sdk.AuthorizationCodeGrant;
import com.nimbusds.oauth2.sdk.ErrorObject;
import com.nimbusds.oauth2.sdk.GeneralException;
import com.nimbusds.oauth2.sdk.Request;
import com.nimbusds.oauth2.sdk.ResponseType;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.TokenRequest;
import com.nimbusds.oauth2.sdk.TokenResponse;
import com.nimbusds.oauth2.sdk.auth.ClientSecretBasic;
import com.nimbusds.oauth2.sdk.auth.Secret;
import com.nimbusds.oauth2.sdk.http.HTTPRequest;
import com.nimbusds.oauth2.sdk.http.HTTPResponse;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.oauth2.sdk.id.Issuer;
import com.nimbusds.oauth2.sdk.id.State;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import com.nimbusds.openid.connect.sdk.AuthenticationRequest;
import com.nimbusds.openid.connect.sdk.Nonce;
import com.nimbusds.openid.connect.sdk.OIDCTokenResponse;
import com.nimbusds.openid.connect.sdk.OIDCTokenResponseParser;
import com.nimbusds.openid.connect.sdk.UserInfoRequest;
import com.nimbusds.openid.connect.sdk.UserInfoResponse;
import com.nimbusds.openid.connect.sdk.claims.IDTokenClaimsSet;
import com.nimbusds.openid.connect.sdk.op.OIDCProviderMetadata;
import com.nimbusds.openid.connect.sdk.token.OIDCTokens;
import com.nimbusds.openid.connect.sdk.validators.IDTokenValidator;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.SignInCode;
import dev.drover.protocol.api.user.SignInSpec;
import dev.drover.protocol.api.user.SignInView;
import dev.drover.protocol.api.user.UserSpec;
import dev.drover.server.auth.SignIns;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Talks to the identity provider, by the authorization code flow with PKCE. The client keeps the verifier between the two steps,
 * so any server can finish what another began. Nothing is asked of the provider but at a sign-in.
 */
public final class Provider {
    private static final Logger LOG = LoggerFactory.getLogger(Provider.class);
    private static final int PATIENCE_SECONDS = 10;
    private static final int MOST_GROUPS = 1000;

    private final ProviderSettings settings;
    private final ClientID client;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            16, 16, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(256), task -> new Thread(task, "sign-in"));

    private interface Exchange<T> {
        T with(OIDCProviderMetadata provider) throws IOException, GeneralException, JOSEException, BadJOSEException;
    }

    public Provider(ProviderSettings settings) {
        this.settings = settings;
        client = new ClientID(settings.clientId());
        threads.allowCoreThreadTimeOut(true);
    }

    public String issuer() {
        return settings.issuer().toString();
    }

    public CompletableFuture<SignInView> begin(SignInSpec asked) {
        CodeVerifier verifier = new CodeVerifier();
        State state = new State();
        return ask(provider -> new SignInView(
                new AuthenticationRequest.Builder(
                                ResponseType.CODE,
                                Scope.parse(settings.scopes()),
                                client,
                                URI.create(asked.redirectUri()))
                        .endpointURI(provider.getAuthorizationEndpointURI())
                        .state(state)
                        .nonce(nonce(verifier))
                        .codeChallenge(verifier, CodeChallengeMethod.S256)
                        .build()
                        .toURI()
                        .toString(),
                state.getValue(),
                verifier.getValue()));
    }

    public CompletableFuture<SignIns.Person> finish(SignInCode given) {
        return ask(provider -> {
            OIDCTokens tokens = redeem(provider, given);
            JWT idToken = tokens.getIDToken();
            JWSAlgorithm algorithm =
                    JWSAlgorithm.parse(idToken.getHeader().getAlgorithm().getName());
            if (!JWSAlgorithm.Family.SIGNATURE.contains(algorithm)) {
                throw new BadJOSEException("its ID token is not signed with a published key");
            }
            IDTokenClaimsSet checked = new IDTokenValidator(
                            provider.getIssuer(),
                            client,
                            algorithm,
                            provider.getJWKSetURI().toURL(),
                            new DefaultResourceRetriever(PATIENCE_SECONDS * 1000, PATIENCE_SECONDS * 1000, 1 << 20))
                    .validate(idToken, nonce(new CodeVerifier(given.verifier())));
            Map<String, Object> claims = new HashMap<>(checked.toJSONObject());
            if (provider.getUserInfoEndpointURI() != null
                    && !(claims.containsKey(settings.userClaim()) && claims.containsKey(settings.groupsClaim()))) {
                UserInfoResponse more = UserInfoResponse.parse(
                        send(new UserInfoRequest(provider.getUserInfoEndpointURI(), tokens.getAccessToken())));
                if (!more.indicatesSuccess()
                        || more.toSuccessResponse().getUserInfo() == null
                        || !more.toSuccessResponse().getUserInfo().getSubject().equals(checked.getSubject())) {
                    throw new GeneralException("it did not say who this is");
                }
                more.toSuccessResponse().getUserInfo().toJSONObject().forEach(claims::putIfAbsent);
            }
            return person(checked.getSubject().getValue(), claims);
        });
    }

    private OIDCTokens redeem(OIDCProviderMetadata provider, SignInCode given) throws IOException, GeneralException {
        AuthorizationCodeGrant grant = new AuthorizationCodeGrant(
                new AuthorizationCode(given.code()),
                URI.create(given.redirectUri()),
                new CodeVerifier(given.verifier()));
        String secret = settings.secret();
        TokenResponse answer = OIDCTokenResponseParser.parse(send((secret == null
                        ? new TokenRequest.Builder(provider.getTokenEndpointURI(), client, grant)
                        : new TokenRequest.Builder(
                                provider.getTokenEndpointURI(),
                                new ClientSecretBasic(client, new Secret(secret)),
                                grant))
                .build()));
        if (answer instanceof OIDCTokenResponse granted
                && granted.getOIDCTokens().getIDToken() != null) {
            return granted.getOIDCTokens();
        }
        ErrorObject error = answer.indicatesSuccess()
                ? new ErrorObject("it gave no ID token")
                : answer.toErrorResponse().getErrorObject();
        throw new Refusal(
                        Refusal.Code.UNAUTHENTICATED,
                        "The identity provider refused the sign-in ("
                                + Checks.shortened(
                                        requireNonNullElse(error.getCode(), "HTTP " + error.getHTTPStatusCode()))
                                + ").",
                        "Sign in again. If it lasts, an admin should check --oidc-client-id and its secret.")
                .exception();
    }

    private SignIns.Person person(String subject, Map<String, Object> claims) {
        if (!(claims.get(settings.userClaim()) instanceof String name && UserSpec.isAccount(name))) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "The identity provider's claim " + settings.userClaim()
                                    + " is missing, or is not a Unix account's name.",
                            "An admin should check --oidc-user-claim and --oidc-scopes.")
                    .exception();
        }
        Object listed = claims.get(settings.groupsClaim());
        List<String> groups = (listed instanceof List<?> all ? all.stream() : Stream.ofNullable(listed))
                .map(String::valueOf)
                .filter(group -> group.matches("\\P{C}{1,256}"))
                .toList();
        return new SignIns.Person(
                subject, name, groups.stream().limit(MOST_GROUPS).toList(), settings.roleOf(groups));
    }

    private <T> CompletableFuture<T> ask(Exchange<T> exchange) {
        return CompletableFuture.supplyAsync(
                        () -> {
                            try {
                                return exchange.with(OIDCProviderMetadata.resolve(
                                        new Issuer(settings.issuer()),
                                        PATIENCE_SECONDS * 1000,
                                        PATIENCE_SECONDS * 1000));
                            } catch (IOException | GeneralException | JOSEException | BadJOSEException e) {
                                throw unusable(e.toString());
                            }
                        },
                        threads)
                .orTimeout(2L * PATIENCE_SECONDS, TimeUnit.SECONDS)
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                        failure instanceof TimeoutException ? unusable("it is too slow") : failure));
    }

    private RefusedException unusable(String why) {
        LOG.warn("The identity provider at {} cannot be used: {}", issuer(), why);
        return new Refusal(
                        Refusal.Code.UNAVAILABLE,
                        "The identity provider at " + issuer() + " does not answer as it should.",
                        "Try again later. The server's log has the cause, and tokens work meanwhile.")
                .exception();
    }

    private static HTTPResponse send(Request request) throws IOException {
        HTTPRequest http = request.toHTTPRequest();
        http.setConnectTimeout(PATIENCE_SECONDS * 1000);
        http.setReadTimeout(PATIENCE_SECONDS * 1000);
        http.setAccept("application/json");
        return http.send();
    }

    private static Nonce nonce(CodeVerifier verifier) {
        return new Nonce(Secrets.hash("nonce " + verifier.getValue()));
    }
}
