package dev.drover.protocol.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Labels to give a host, and the keys of labels to take from it. */
public record LabelChange(
        @Nullable Map<String, String> set, @Nullable List<String> remove) {

    /** Refuses a bad label, and fills in what was left out. */
    public LabelChange checked() {
        LabelChange whole = new LabelChange(requireNonNullElse(set, Map.of()), requireNonNullElse(remove, List.of()));
        Stream.of(requireNonNull(whole.set).keySet(), whole.set.values(), requireNonNull(whole.remove))
                .forEach(texts -> {
                    Checks.texts("A label", texts);
                    texts.forEach(text -> Checks.label("The label", text));
                });
        return whole;
    }
}
