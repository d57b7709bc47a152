package dev.drover.server.journal;

import com.fasterxml.jackson.annotation.JsonTypeName;
import java.util.Arrays;
import java.util.stream.Stream;

/** Names records without their class's name, for what is stored and what is sent. */
public final class StableNames {
    private StableNames() {}

    /** The record itself, or all those of a sealed family. */
    public static Stream<Class<?>> records(Class<?> type) {
        return type.isRecord()
                ? Stream.of(type)
                : Arrays.stream(type.getPermittedSubclasses())
                        .flatMap(StableNames::records)
                        .distinct();
    }

    public static String of(Class<?> record) {
        JsonTypeName kept = record.getAnnotation(JsonTypeName.class);
        String name = record.getSimpleName();
        return kept != null ? kept.value() : Character.toLowerCase(name.charAt(0)) + name.substring(1);
    }
}
