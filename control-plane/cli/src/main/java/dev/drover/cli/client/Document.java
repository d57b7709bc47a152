package dev.drover.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object, read by field name. A field that is absent, or of another type than asked for, reads as empty. */
public record Document(Map<String, Object> fields) {
    public @Nullable String find(String field) {
        Object value = fields.get(field);
        return value instanceof BigDecimal number ? number.toPlainString() : value == null ? null : value.toString();
    }

    public String text(String field) {
        return requireNonNullElse(find(field), "");
    }

    public boolean has(String field) {
        return fields.containsKey(field);
    }

    public boolean is(String field) {
        return Boolean.TRUE.equals(fields.get(field));
    }

    public long number(String field) {
        return fields.get(field) instanceof Number number ? number.longValue() : 0;
    }

    public double real(String field) {
        return fields.get(field) instanceof Number number ? number.doubleValue() : 0;
    }

    public @Nullable Instant time(String field) {
        return fields.get(field) instanceof String text ? Instant.parse(text) : null;
    }

    public Document object(String field) {
        return fields.get(field) instanceof Document object ? object : new Document(Map.of());
    }

    public <T> List<T> list(String field, Class<T> type) {
        List<T> items = new ArrayList<>();
        if (fields.get(field) instanceof List<?> list) {
            for (Object item : list) {
                if (type.isInstance(item)) {
                    items.add(type.cast(item));
                }
            }
        }
        return items;
    }

    /** This object's {@code cpus}, {@code memoryBytes}, {@code gpus} and what else it counts. */
    public Resources resources() {
        Cpus cpus = has("cpus") ? Cpus.of(new BigDecimal(text("cpus"))) : Cpus.NONE;
        Document named = object(has("counts") ? "counts" : "resources");
        Map<String, Long> counts = new LinkedHashMap<>();
        named.fields.keySet().forEach(name -> counts.put(name, named.number(name)));
        return new Resources(cpus, number("memoryBytes"), (int) number("gpus")).plus(counts);
    }

    /** A copy with the field set, or this object if there is no value. */
    public Document with(String field, @Nullable Object value) {
        if (value == null) {
            return this;
        }
        Map<String, Object> changed = new LinkedHashMap<>(fields);
        changed.put(field, value);
        return new Document(changed);
    }

    /** With each of the other's fields. */
    public Document with(Document other) {
        Map<String, Object> changed = new LinkedHashMap<>(fields);
        changed.putAll(other.fields);
        return new Document(changed);
    }

    public Document without(String... names) {
        Map<String, Object> changed = new LinkedHashMap<>(fields);
        changed.keySet().removeAll(List.of(names));
        return new Document(changed);
    }

    public static Document empty() {
        return new Document(Map.of());
    }
}
