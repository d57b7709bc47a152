package dev.drover.agent.dialect;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Drover's own ways. */
record Plain(JobContext venue) implements Dialect {
    private static final Pattern PLACEHOLDER = Pattern.compile("%[ja%]");

    @Override
    public @Nullable Output stdout() {
        return expanded(venue.spec().stdout());
    }

    @Override
    public @Nullable Output stderr() {
        return expanded(venue.spec().stderr());
    }

    private @Nullable Output expanded(@Nullable String path) {
        return path == null
                ? null
                : Output.file(PLACEHOLDER.matcher(path).replaceAll(found -> switch (found.group()) {
                    case "%j" -> venue.id();
                    case "%a" -> requireNonNullElse(venue.index(), "0");
                    default -> "%";
                }));
    }
}
