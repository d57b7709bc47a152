package dev.drover.agent.dialect;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Drover's own ways. */
record Plain(JobContext context) implements Dialect {
    private static final Pattern PLACEHOLDER = Pattern.compile("%[ja%]");

    @Override
    public @Nullable Output stdout() {
        return expanded(context.spec().stdout());
    }

    @Override
    public @Nullable Output stderr() {
        return expanded(context.spec().stderr());
    }

    private @Nullable Output expanded(@Nullable String path) {
        return path == null
                ? null
                : Output.file(PLACEHOLDER.matcher(path).replaceAll(found -> switch (found.group()) {
                    case "%j" -> context.id();
                    case "%a" -> requireNonNullElse(context.index(), "0");
                    default -> "%";
                }));
    }
}
