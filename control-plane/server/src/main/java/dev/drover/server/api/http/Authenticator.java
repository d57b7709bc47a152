package dev.drover.server.api.http;

import dev.drover.protocol.Refusal;
import dev.drover.server.auth.Caller;
import dev.drover.server.auth.HostEnrolment;
import dev.drover.server.auth.Logins;
import dev.drover.server.auth.Tokens;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.StreamSupport;
import org.apache.pekko.http.javadsl.model.AttributeKeys;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Keep;

/** Checks a request's token against its route, and goes on checking for as long as the answer flows. */
public final class Authenticator {

    private static final String TOKEN_PROTOCOL = "bearer.";

    private final Tokens tokens;

    public Authenticator(Tokens tokens) {
        this.tokens = tokens;
    }

    Optional<Caller> sender(HttpRequest request) {
        return token(request).flatMap(tokens::identify);
    }

    Caller admit(HttpRequest request, Route route, List<String> segments) {
        if (route.access == Access.ANYONE) {
            return Caller.NOBODY;
        }
        Optional<String> token = token(request);
        Caller caller = token.flatMap(tokens::identify)
                .orElseThrow(() -> unknown(route, token.isPresent()).exception());
        int host = route.indexOf("host");
        if (!route.access.admits(caller, host < 0 ? null : segments.get(host))) {
            throw new Refusal(Refusal.Code.FORBIDDEN, "This token may not use this route.", remedy(route, caller))
                    .exception();
        }
        return caller;
    }

    private static Refusal unknown(Route route, boolean hasToken) {
        if (hasToken && route.access == Access.INVITED) {
            return HostEnrolment.lapsedInvitation();
        }
        if (hasToken && route.access == Access.LOGIN) {
            return Logins.lapsedLink();
        }
        return new Refusal(
                Refusal.Code.UNAUTHENTICATED,
                hasToken
                        ? "The token is not one of this cluster's, has expired or was revoked."
                        : "The request has no token.",
                "Send 'Authorization: Bearer TOKEN'; drover login gets one, an admin can make one, and drover up writes its own to client.json in its data directory.");
    }

    private static String remedy(Route route, Caller caller) {
        return switch (route.access) {
            case INVITED -> "Use the secret of a join token.";
            case LOGIN -> "Use the secret of a login link.";
            case AGENT -> "Use that host's own credential.";
            default ->
                "Use that of a user whose role is at least " + route.access
                        + (caller.kind() == Caller.Kind.VOUCHED
                                ? ": one from a host's socket has the user role at most."
                                : ".");
        };
    }

    /** Breaks a stream off when its token lapses. A clean end would pass for the whole of a log. */
    HttpResponse watched(Call call, HttpResponse response) {
        return response.entity().isChunked() ? response.transformEntityDataBytes(untilLapse(call)) : response;
    }

    /** Passes everything on, and fails once the request's token no longer stands for this caller. */
    public <T> Flow<T, T, ?> untilLapse(Call call) {
        Caller caller = call.caller();
        return Flow.<T>create().viaMat(KillSwitches.<T>single(), Keep.right()).watchTermination((kill, ended) -> {
            CompletableFuture<Void> lapse = tokens.lapse(call.token(), caller, call.route().unresumable);
            var unused = ended.whenComplete((done, failure) -> lapse.cancel(false));
            return lapse.thenRun(() -> kill.abort(new Refusal(
                            Refusal.Code.UNAUTHENTICATED,
                            "The token or the role of " + caller.name() + " has lapsed.",
                            "Ask again.")
                    .exception()));
        });
    }

    Optional<String> token(HttpRequest request) {
        return request.getHeader("Authorization")
                .map(HttpHeader::value)
                .filter(header -> header.regionMatches(true, 0, "Bearer ", 0, 7))
                .map(header -> header.substring(7).strip())
                .or(() -> ofWebSocket(request))
                .map(tokens.seal::open);
    }

    /** A browser can set no header of a WebSocket's but its list of protocols. */
    private static Optional<String> ofWebSocket(HttpRequest request) {
        return request.getAttribute(AttributeKeys.webSocketUpgrade).stream()
                .flatMap(upgrade ->
                        StreamSupport.stream(upgrade.getRequestedProtocols().spliterator(), false))
                .filter(protocol -> protocol.startsWith(TOKEN_PROTOCOL))
                .map(protocol -> protocol.substring(TOKEN_PROTOCOL.length()))
                .findFirst();
    }
}
