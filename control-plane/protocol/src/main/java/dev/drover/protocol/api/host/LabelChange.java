package dev.drover.protocol.api.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Labels to give a host, and the keys of labels to take from it. */
public record LabelChange(
        @Nullable Map<String, String> set, @Nullable List<String> remove) {

    /** Refuses a bad label, and fills in what was left out. */
    public LabelChange checked() {
        Map<String, String> given = requireNonNullElse(set, Map.of());
        List<String> taken = requireNonNullElse(remove, List.of());
        Checks.texts("set", given.values());
        Checks.texts("remove", taken);
        Stream.concat(given.keySet().stream(), taken.stream()).forEach(key -> Checks.label("The label's key", key));
        given.forEach((key, value) -> Checks.label("The value of " + key + ",", value));
        return new LabelChange(given, taken);
    }
}
