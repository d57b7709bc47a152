package dev.drover.server.journal;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.persistence.catalog.Entry;
import dev.drover.protocol.Json;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.State;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Events and states as the database holds them: JSON, under a manifest such as {@code job.started} or {@code
 * host.state}. No class name is stored. An event's name is its record's, unless {@link JsonTypeName} keeps an older one.
 */
public final class StoredForms {
    private static final Map<Class<?>, String> MANIFESTS = new HashMap<>();
    private static final SortedMap<String, Class<?>> CLASSES = new TreeMap<>();

    static {
        for (EntityKind kind : EntityKind.values()) {
            register(kind.stateClass(), kind.type() + ".state");
            StableNames.records(kind.eventClass())
                    .forEach(event -> register(event, kind.type() + "." + StableNames.of(event)));
        }
    }

    private StoredForms() {}

    public static Set<String> manifests() {
        return Collections.unmodifiableSet(CLASSES.keySet());
    }

    public static String manifest(Object stored) {
        if (stored instanceof Authored authored) {
            return manifest(authored.event());
        }
        return requireNonNull(MANIFESTS.get(stored.getClass()), () -> stored.getClass() + " is not a stored form");
    }

    /** The event's name in the API. */
    public static String typeOf(Event event) {
        String manifest = manifest(event);
        return manifest.substring(manifest.indexOf('.') + 1);
    }

    public static String write(Object stored) {
        return Json.write(
                stored instanceof Authored authored
                        ? Json.MAPPER.<ObjectNode>valueToTree(authored.event()).put("by", authored.by())
                        : stored);
    }

    static @Nullable String authorOf(String event) {
        try {
            return event.contains("\"by\":")
                    ? Json.MAPPER.readTree(event).path("by").textValue()
                    : null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Object read(String manifest, String json) {
        Class<?> type = requireNonNull(CLASSES.get(manifest), () -> manifest + " was stored by a newer Drover");
        try {
            return Json.MAPPER.readValue(json, type);
        } catch (IOException e) {
            throw new UncheckedIOException("a stored " + manifest + " cannot be read", e);
        }
    }

    public static State state(Entry entry) {
        return state(Address.parse(entry.actor()), entry.state());
    }

    public static State state(Address actor, String json) {
        return (State) read(actor.type() + ".state", json);
    }

    private static void register(Class<?> type, String manifest) {
        MANIFESTS.put(type, manifest);
        CLASSES.put(manifest, type);
    }
}
