package dev.drover.server.http;

import dev.drover.protocol.Refusal;
import dev.drover.server.auth.Caller;
import dev.drover.server.auth.Tokens;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.util.ByteString;

/** Checks a request's token against its route, and goes on checking for as long as the answer flows. */
final class Gate {
    private static final Caller NOBODY = new Caller("anyone", null);

    private final Tokens tokens;

    Gate(Tokens tokens) {
        this.tokens = tokens;
    }

    Caller admit(HttpRequest request, Route route) {
        if (route.access == Access.ANYONE) {
            return NOBODY;
        }
        Optional<String> token = token(request);
        Caller caller = token.flatMap(tokens::identify)
                .orElseThrow(() -> new Refusal(
                                Refusal.Code.UNAUTHENTICATED,
                                token.isPresent()
                                        ? "The token is not one of this cluster's, has expired or was revoked."
                                        : "The request has no token.",
                                "Send 'Authorization: Bearer TOKEN'; an admin can make one, and drover up writes its own to client.json in its data directory.")
                        .exception());
        if (!route.access.admits(caller)) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "This token may not use this route.",
                            route.access == Access.AGENT
                                    ? "Use the agent token."
                                    : "Use that of a user whose role is at least " + route.access + ".")
                    .exception();
        }
        return caller;
    }

    /** Breaks a stream off when its token lapses. A clean end would pass for the whole of a log. */
    HttpResponse watched(HttpRequest request, Caller caller, HttpResponse response) {
        if (!response.entity().isChunked()) {
            return response;
        }
        String token = token(request).orElse("");
        return response.transformEntityDataBytes(Flow.of(ByteString.class)
                .viaMat(KillSwitches.<ByteString>single(), Keep.right())
                .watchTermination((kill, ended) -> {
                    CompletableFuture<Void> lapse = tokens.lapse(token, caller);
                    var unused = ended.whenComplete((done, failure) -> lapse.cancel(false));
                    return lapse.thenRun(() -> kill.abort(new Refusal(
                                    Refusal.Code.UNAUTHENTICATED,
                                    "The token or the role of " + caller.name() + " has lapsed.",
                                    "Ask again.")
                            .exception()));
                }));
    }

    private static Optional<String> token(HttpRequest request) {
        return request.getHeader("Authorization")
                .map(HttpHeader::value)
                .filter(header -> header.regionMatches(true, 0, "Bearer ", 0, 7))
                .map(header -> header.substring(7).strip());
    }
}
