package dev.drover.server.api.http;

import static java.util.Objects.requireNonNull;

import dev.drover.server.runtime.EntityRuntime;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One operation of the API, with its handler. It is complete once {@link #to} has been called. */
public final class Route {
    final String id;
    final String method;
    final String path;
    final Access access;
    String summary = "";
    int status = 204;
    Body takes = Body.NONE;
    Body gives = Body.NONE;
    List<Parameter> parameters = List.of();
    boolean mayOmitBody;
    boolean takesIdempotencyKey;
    boolean needsDatabase = true;
    boolean unresumable;

    private final List<String> segments;
    private @Nullable Function<Call, CompletableFuture<?>> handler;

    private Route(String id, String line, Access access) {
        this.id = id;
        this.access = access;
        method = line.substring(0, line.indexOf(' '));
        path = line.substring(line.indexOf(' ') + 1);
        segments = List.of(path.substring(1).split("/"));
    }

    /** The id is the operation's in OpenAPI, and the line is like {@code GET /v1/jobs/{id}}. */
    public static Route of(String id, String line, Access access) {
        return new Route(id, line, access);
    }

    public Route summary(String words) {
        summary = words;
        return this;
    }

    public Route takes(Body body) {
        takes = body;
        return this;
    }

    public Route mayTake(Body body) {
        mayOmitBody = true;
        return takes(body);
    }

    public Route query(Parameter... known) {
        parameters = List.of(known);
        return this;
    }

    public Route withIdempotencyKey() {
        takesIdempotencyKey = true;
        return this;
    }

    /** For one that says nothing of the cluster's state, or is there to tell what is wrong. */
    public Route evenIfUnconfirmed() {
        needsDatabase = false;
        return this;
    }

    /** For a long answer that a client cannot take up again where it broke off. */
    public Route unresumable() {
        unresumable = true;
        return this;
    }

    /** Without this it answers 204. */
    public Route gives(int success, Body body) {
        status = success;
        gives = body;
        return this;
    }

    public Route to(Function<Call, CompletableFuture<?>> answer) {
        handler = answer;
        return this;
    }

    /** A server that may have been given up answers nothing of the cluster. */
    public CompletableFuture<?> handle(Call call, boolean confirmed) {
        if (needsDatabase && !confirmed) {
            throw EntityRuntime.UNCONFIRMED.exception();
        }
        return requireNonNull(handler).apply(call);
    }

    boolean matches(List<String> given) {
        boolean same = given.size() == segments.size();
        for (int i = 0; same && i < given.size(); i++) {
            same = segments.get(i).startsWith("{") || segments.get(i).equals(given.get(i));
        }
        return same;
    }

    List<String> variables() {
        return segments.stream()
                .filter(segment -> segment.startsWith("{"))
                .map(segment -> segment.substring(1, segment.length() - 1))
                .toList();
    }

    int indexOf(String variable) {
        return segments.indexOf("{" + variable + "}");
    }
}
