package dev.drover.server.api.http;

import dev.drover.protocol.Refusal;
import org.apache.pekko.event.LoggingAdapter;
import org.apache.pekko.http.ParsingErrorHandler;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.scaladsl.model.ErrorInfo;
import org.apache.pekko.http.scaladsl.model.StatusCode;
import org.apache.pekko.http.scaladsl.settings.ServerSettings;

/** Answers what is not even HTTP with a problem, like any other bad request. Named in {@code cluster.conf}. */
public final class UnreadableRequests extends ParsingErrorHandler {

    @Override
    public HttpResponse handle(StatusCode status, ErrorInfo error, LoggingAdapter log, ServerSettings settings) {
        return Responses.problem(Refusal.invalid(
                "The request cannot be read: " + error.summary() + ".", "Check its URL's escapes and its headers."));
    }
}
