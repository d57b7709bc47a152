package dev.drover.server.scheduler;

import dev.drover.server.dispatch.Room;
import dev.drover.server.dispatch.Shape;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The shapes that hosts' policies have lately refused, so that the same question is not put again at once. */
final class Refusals {
    private static final long MEMORY_MILLIS = 20_000;

    private final Map<Key, Refused> refused = new LinkedHashMap<>();

    private record Key(String host, Shape shape) {}

    private record Refused(long terms, String why, long expiresMillis) {}

    void add(Room room, Shape shape, String why, long nowMillis) {
        Key key = new Key(room.host(), shape);
        refused.remove(key);
        refused.put(key, new Refused(room.terms(), why, nowMillis + MEMORY_MILLIS));
    }

    /** A refusal is void once the host's policy has changed, or its owner has come or gone. */
    Optional<String> why(Room room, Shape shape) {
        return Optional.ofNullable(refused.get(new Key(room.host(), shape)))
                .filter(known -> known.terms() == room.terms())
                .map(Refused::why);
    }

    /** True if any was forgotten. */
    boolean expire(long nowMillis) {
        return refused.values().removeIf(known -> known.expiresMillis() <= nowMillis);
    }
}
