package dev.drover.server.api.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.user.Role;
import dev.drover.server.auth.Caller;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.HttpEntity;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Takes a request as far as its handler: finds the route, checks the token and the query, and reads the body. */
public final class Router {
    private static final Duration BODY_PATIENCE = Duration.ofSeconds(30);
    private static final long MOST_BYTES_DISCARDED = 64 << 20;

    /** Bounds the bodies held at once: 128 MiB, or 8,192 small ones. */
    private static final int BODY_PERMITS = 8192;

    private static final int BYTES_A_PERMIT = 16 << 10;

    /** Enough to fill each commit. More would only wait, and make running work wait with them. */
    private static final int MOST_CREATES = 512;

    private final List<Route> routes;
    private final Authenticator authenticator;
    private final Function<Call, CompletableFuture<?>> handler;
    private final ActorSystem<?> system;
    private final ConsoleFiles console = new ConsoleFiles();
    private final FairLimiter bodies = new FairLimiter(BODY_PERMITS);
    private final FairLimiter creates = new FairLimiter(MOST_CREATES);

    public Router(
            List<Route> routes,
            Authenticator authenticator,
            Function<Call, CompletableFuture<?>> handler,
            ActorSystem<?> system) {
        this.routes = routes;
        this.authenticator = authenticator;
        this.handler = handler;
        this.system = system;
    }

    /** Who sent it, if that is a user below operator. */
    @Nullable
    String limitedUser(HttpRequest request) {
        return authenticator
                .sender(request)
                .filter(caller -> caller.role() != null && !caller.isAtLeast(Role.OPERATOR))
                .map(Caller::name)
                .orElse(null);
    }

    CompletionStage<HttpResponse> answer(HttpRequest request) {
        CompletableFuture<HttpResponse> answer;
        try {
            answer = route(request);
        } catch (RuntimeException e) {
            answer = discardBody(request).thenApply(discarded -> Responses.problem(Responses.refusalFor(e)));
        }
        return answer.exceptionally(failure -> Responses.problem(Responses.refusalFor(failure)))
                .thenApply(response -> response.addHeader(RawHeader.create("X-Content-Type-Options", "nosniff")));
    }

    private CompletableFuture<HttpResponse> route(HttpRequest request) {
        List<String> segments = new ArrayList<>();
        request.getUri().pathSegments().forEach(segment -> segments.add(plain("The path", segment)));
        List<Route> here =
                routes.stream().filter(route -> route.matches(segments)).toList();
        if (here.isEmpty()) {
            return completedFuture(console.answer(request)
                    .orElseThrow(() -> Responses.notFound(
                            "route", request.getUri().path(), "GET /v1/openapi.json lists the routes.")));
        }
        Optional<Route> matched = here.stream()
                .filter(route -> route.method.equals(request.method().value()))
                .findFirst();
        if (matched.isEmpty()) {
            String allowed = here.stream().map(route -> route.method).collect(Collectors.joining(", "));
            Refusal refusal = new Refusal(
                    Refusal.Code.METHOD_NOT_ALLOWED,
                    request.method().value() + " is not a method of this route.",
                    "Use " + allowed + ".");
            return discardBody(request)
                    .thenApply(discarded -> Responses.problem(refusal).addHeader(RawHeader.create("Allow", allowed)));
        }
        Route route = matched.get();
        Caller sender = authenticator.admit(request, route, segments);
        Map<String, String> query = query(request, route);
        Function<ByteString, CompletableFuture<HttpResponse>> handle = json -> {
            // Again, since a body can be held back until after a revocation.
            Caller caller = authenticator.admit(request, route, segments);
            Call call = new Call(
                    route, request, caller, authenticator.token(request).orElse(""), segments, query, json);
            return (route.takesIdempotencyKey ? create(call) : handler.apply(call))
                    .thenApply(result -> respond(call, result));
        };
        return route.takes.equals(Body.BYTES) || route.method.equals("GET")
                ? handle.apply(ByteString.emptyByteString())
                : withBody(request, route, sender, handle);
    }

    private CompletableFuture<?> create(Call call) {
        if (!creates.take(call.caller(), 1)) {
            throw Responses.overloaded().exception();
        }
        return completedFuture(call)
                .thenCompose(handler::apply)
                .whenComplete((created, failure) -> creates.giveBack(call.caller(), 1));
    }

    /** A read may have waited for minutes, so its caller is checked again. A change has been made, and is answered. */
    private HttpResponse respond(Call call, @Nullable Object result) {
        Route route = call.route();
        Caller now = route.method.equals("GET")
                ? authenticator.admit(call.request(), route, call.segments())
                : call.caller();
        HttpResponse response = Responses.of(route, Privacy.shown(now, result));
        if (route.method.equals("GET") && response.entity() instanceof HttpEntity.Strict whole) {
            call.holdAnswer(whole.getData().size());
        }
        return authenticator.watched(call, response);
    }

    private static Map<String, String> query(HttpRequest request, Route route) {
        List<String> known = route.parameters.stream().map(Parameter::wireName).toList();
        Map<String, String> query = new HashMap<>();
        for (var pair : request.getUri().query().toList()) {
            String name = Checks.shortened(pair.first());
            if (!known.contains(name) && !name.isEmpty()) {
                String remedy = known.isEmpty()
                        ? "This route takes none."
                        : "This route takes: " + String.join(", ", known) + ".";
                throw new Refusal(Refusal.Code.UNKNOWN_FIELD, "The query parameter '" + name + "' is unknown.", remedy)
                        .exception();
            }
            if (query.put(name, plain(name, pair.second())) != null && !name.isEmpty()) {
                throw Refusal.invalid("The query parameter '" + name + "' is given twice.", "Give it once.")
                        .exception();
            }
        }
        return query;
    }

    private static String plain(String what, String text) {
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw Refusal.invalid(what + " holds a control character.", "Remove it.")
                    .exception();
        }
        return text;
    }

    private CompletableFuture<HttpResponse> withBody(
            HttpRequest request,
            Route route,
            Caller sender,
            Function<ByteString, CompletableFuture<HttpResponse>> handle) {
        long declared = request.entity().getContentLengthOption().orElse(RequestReader.MOST_BYTES);
        if (declared > RequestReader.MOST_BYTES) {
            throw tooLarge().exception();
        }
        int permits = 1 + (int) (declared / BYTES_A_PERMIT);
        if (!bodies.take(sender, permits)) {
            throw Responses.overloaded().exception();
        }
        return request.entity()
                .getDataBytes()
                .completionTimeout(BODY_PATIENCE)
                .limitWeighted(MOST_BYTES_DISCARDED, bytes -> (long) bytes.size())
                // What is over the limit is read and dropped, so that the client gets as far as the answer.
                .runFold(
                        ByteString.emptyByteString(),
                        (all, more) -> all.size() > RequestReader.MOST_BYTES ? all : all.concat(more),
                        system)
                .toCompletableFuture()
                .handle((body, failure) -> checked(route, body, failure))
                .thenCompose(handle)
                .whenComplete((response, failure) -> bodies.giveBack(sender, permits));
    }

    private static ByteString checked(Route route, ByteString body, @Nullable Throwable failure) {
        if (failure != null) {
            throw Refusal.invalid("The request's body broke off, or did not end.", "Send it again, whole.")
                    .exception();
        }
        if (body.size() > RequestReader.MOST_BYTES) {
            throw tooLarge().exception();
        }
        if (route.takes.equals(Body.NONE) && !body.utf8String().strip().matches("(\\{\\s*})?")) {
            throw new Refusal(
                            Refusal.Code.UNKNOWN_FIELD,
                            "This route takes no fields, but was sent "
                                    + Checks.shortened(body.utf8String().strip()) + ".",
                            "Send no body.")
                    .exception();
        }
        return body;
    }

    private static Refusal tooLarge() {
        return new Refusal(
                Refusal.Code.TOO_LARGE,
                "The request's body is too large: the limit is " + Sizes.format(RequestReader.MOST_BYTES) + ".",
                "Keep data in files, and out of the spec.");
    }

    /** A client that is still sending would see a broken pipe instead of the refusal. */
    private CompletableFuture<?> discardBody(HttpRequest request) {
        return request.entity()
                .getDataBytes()
                .limitWeighted(MOST_BYTES_DISCARDED, bytes -> (long) bytes.size())
                .completionTimeout(Duration.ofSeconds(3))
                .runWith(Sink.ignore(), system)
                .toCompletableFuture()
                .handle((done, failure) -> done);
    }
}
