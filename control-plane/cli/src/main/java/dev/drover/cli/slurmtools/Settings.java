package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.Directive;
import dev.drover.cli.syntax.Values;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The {@code Key=Value} words of scontrol and sacctmgr. Each is taken once, so that what is left over can be refused. */
final class Settings {
    private final Map<String, Directive> given = new LinkedHashMap<>();

    /** A word with no value is one of {@code bare}. */
    Settings(List<String> words, String bare) {
        for (String word : words) {
            String[] pair = word.contains("=") ? word.split("=", 2) : new String[] {bare, word};
            given.merge(
                    pair[0].toLowerCase(Locale.ROOT),
                    new Directive(pair[0], pair[1], 0),
                    (first, next) -> first.part(first.name(), first.value() + "," + next.value()));
        }
    }

    /** The one whose key, in lower case, matches. */
    @Nullable
    Directive take(String keys) {
        return given.keySet().stream()
                .filter(key -> key.matches(keys))
                .findFirst()
                .map(given::remove)
                .orElse(null);
    }

    <T> @Nullable T read(String keys, Function<Directive, @Nullable T> reader) {
        Directive setting = take(keys);
        return setting == null ? null : reader.apply(setting);
    }

    List<String> list(String keys) {
        return requireNonNullElse(read(keys, setting -> Values.names(setting.value())), List.of());
    }

    void refuseRest(String remedy) {
        given.values().stream().findFirst().ifPresent(setting -> {
            throw setting.unsupported(remedy);
        });
    }
}
