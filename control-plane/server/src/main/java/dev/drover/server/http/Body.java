package dev.drover.server.http;

import org.jspecify.annotations.Nullable;

/** What a route takes or gives: a media type, and for JSON the record, alone or as a page of them. */
record Body(@Nullable String mediaType, @Nullable Class<?> record, boolean paged) {
    static final Body NONE = new Body(null, null, false);
    static final Body TEXT = new Body("text/plain", null, false);
    static final Body BYTES = new Body("application/octet-stream", null, false);
    static final Body EVENTS = new Body("text/event-stream", null, false);
    static final Body ANY_JSON = new Body("application/json", null, false);

    static Body json(Class<?> record) {
        return new Body("application/json", record, false);
    }

    static Body page(Class<?> record) {
        return new Body("application/json", record, true);
    }
}
