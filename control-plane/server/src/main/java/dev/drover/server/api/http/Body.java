package dev.drover.server.api.http;

import org.jspecify.annotations.Nullable;

/** What a route takes or gives: a media type, and for JSON the record, alone or as a page of them. */
public record Body(@Nullable String mediaType, @Nullable Class<?> record, boolean paged) {
    public static final Body NONE = new Body(null, null, false);
    public static final Body TEXT = new Body("text/plain", null, false);
    public static final Body BYTES = new Body("application/octet-stream", null, false);
    public static final Body EVENTS = new Body("text/event-stream", null, false);
    public static final Body ANY_JSON = new Body("application/json", null, false);

    public static Body json(Class<?> record) {
        return new Body("application/json", record, false);
    }

    public static Body page(Class<?> record) {
        return new Body("application/json", record, true);
    }
}
