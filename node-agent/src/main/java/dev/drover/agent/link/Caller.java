package dev.drover.agent.link;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Json;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Makes the agent's few plain requests of a server. */
final class Caller {
    private static final Duration DEADLINE = ControlPlane.CONNECT_DEADLINE.plusSeconds(3);

    private final HttpClient client;
    private final @Nullable SSLContext trust;

    /**
     * How a request went.
     *
     * @param status HTTP's, or one of those below
     * @param text the body of a success; else the cause, in words
     */
    record Outcome(int status, String text) {
        static final int UNANSWERED = 0;
        static final int UNTRUSTED = -1;

        boolean succeeded() {
            return status / 100 == 2;
        }

        /** Asking again would not help. */
        boolean refused() {
            return status / 100 == 4 && status != 429;
        }
    }

    Caller(@Nullable SSLContext trust) {
        this.trust = trust;
        HttpClient.Builder builder = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(ControlPlane.CONNECT_DEADLINE);
        client = (trust == null ? builder : builder.sslContext(trust)).build();
    }

    /** Never fails. Over TLS nothing is sent until the server has proved itself. */
    CompletableFuture<Outcome> call(String method, URI server, String path, String authorization, String body) {
        return send(method, server, path, authorization, body)
                .thenApply(Caller::answered)
                .exceptionally(Caller::unanswered);
    }

    CompletableFuture<HttpResponse<String>> send(
            String method, URI server, String path, String authorization, String body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(ControlPlane.base(server, trust) + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .header("Authorization", authorization)
                .timeout(DEADLINE)
                .build();
        return client.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                // The request's own deadline ends with the headers.
                .orTimeout(DEADLINE.toSeconds() + 1, TimeUnit.SECONDS);
    }

    static Outcome answered(HttpResponse<String> response) {
        int status = response.statusCode();
        return new Outcome(
                status,
                status / 100 == 2
                        ? response.body()
                        : field(response.body(), "detail").orElse("The server answered HTTP " + status + "."));
    }

    static Optional<String> field(String json, String name) {
        try {
            return Optional.ofNullable(Json.MAPPER.readTree(json).path(name).textValue());
        } catch (IOException notJson) {
            return Optional.empty();
        }
    }

    static Outcome unanswered(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof CertificateException) {
                return new Outcome(
                        Outcome.UNTRUSTED,
                        "Its certificate is not from the pinned authority, or is not for that name, so it was told nothing ("
                                + cause.getMessage()
                                + "). Dial a server of this cluster by its own --address, or give --ca-file a copy of its server/ca.pem.");
            }
        }
        Throwable cause = requireNonNullElse(failure.getCause(), failure);
        return new Outcome(
                Outcome.UNANSWERED, cause instanceof ConnectException ? "Nothing answers there." : cause + ".");
    }
}
