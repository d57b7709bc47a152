package dev.drover.server.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.Json;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Problem;
import java.sql.SQLException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.pekko.http.javadsl.model.ContentType;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.MediaTypes;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.jdbi.v3.core.JdbiException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Results and refusals as HTTP. */
public final class Responses {
    private static final Logger LOG = LoggerFactory.getLogger(Responses.class);
    private static final ContentType PROBLEM = MediaTypes.applicationWithFixedCharset(
                    "problem+json", org.apache.pekko.http.javadsl.model.HttpCharsets.UTF_8)
            .toContentType();

    private Responses() {}

    /** A handler gives a finished response, or a value to send as JSON with its route's status. */
    static HttpResponse of(Route route, @Nullable Object result) {
        if (result instanceof HttpResponse response) {
            return response;
        }
        HttpResponse response = HttpResponse.create().withStatus(route.status);
        if (result == null) {
            return response;
        }
        return result instanceof String text
                ? response.withEntity(text)
                : response.withEntity(ContentTypes.APPLICATION_JSON, Json.write(result) + "\n");
    }

    static HttpResponse problem(Refusal refusal) {
        Refusal.Code code = refusal.code();
        String title = StatusCodes.get(code.status()).reason();
        HttpResponse response = HttpResponse.create()
                .withStatus(code.status())
                .withEntity(
                        PROBLEM,
                        (Json.write(new Problem("about:blank", title, code.status(), code, refusal.detail())) + "\n")
                                .getBytes(UTF_8));
        if (code == Refusal.Code.UNAUTHENTICATED) {
            return response.addHeader(RawHeader.create("WWW-Authenticate", "Bearer realm=\"drover\""));
        }
        return refusal.isPassing() ? response.addHeader(RawHeader.create("Retry-After", "1")) : response;
    }

    public static Refusal refusalFor(Throwable failure) {
        Throwable cause =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        if (cause instanceof RefusedException refused) {
            return refused.refusal();
        } else if (cause instanceof RejectedExecutionException) {
            return overloaded();
        } else if (cause instanceof TimeoutException || (cause instanceof JdbiException && isOutage(cause))) {
            return new Refusal(
                    Refusal.Code.UNAVAILABLE,
                    "The database or another server is not answering, or this one is too busy.",
                    "Try again shortly; running work is not affected.");
        }
        LOG.error("A request failed", cause);
        return new Refusal(Refusal.Code.INTERNAL, "The server met a fault of its own.", "Its log has the details.");
    }

    /** SQL's classes of error for a lost connection, a lack of resources and a shutdown, and the end of a transaction in which this server stalled. A pool's time-out has none. */
    private static boolean isOutage(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException sql) {
                return sql.getSQLState() == null || sql.getSQLState().matches("(08|53|57|58).*|25P03");
            }
        }
        return false;
    }

    public static Refusal overloaded() {
        return new Refusal(
                Refusal.Code.OVERLOADED, "The server has more requests than it can take.", "Try again shortly.");
    }

    public static RefusedException notFound(String what, String name, String remedy) {
        return new Refusal(Refusal.Code.NOT_FOUND, "There is no " + what + " '" + Checks.shortened(name) + "'.", remedy)
                .exception();
    }
}
