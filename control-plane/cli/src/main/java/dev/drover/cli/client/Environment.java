package dev.drover.cli.client;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The variables and the directory that a command was run with. */
public record Environment(Map<String, String> variables, Path workDir) {
    /** A variable that is empty counts as not set. */
    public @Nullable String get(String name) {
        String value = variables.get(name);
        return value == null || value.isEmpty() ? null : value;
    }

    public Path path(String name) {
        return workDir.resolve(name);
    }

    /** Where {@code drover up} keeps a cluster unless told otherwise. */
    public Path dataDir() {
        String named = get("DROVER_DATA_DIR");
        return named != null ? path(named) : userDir("XDG_DATA_HOME", ".local/share");
    }

    Path configDir() {
        return userDir("XDG_CONFIG_HOME", ".config");
    }

    private Path userDir(String variable, String underHome) {
        String base = get(variable);
        String home = requireNonNullElse(get("HOME"), System.getProperty("user.home"));
        return path(base != null ? base : home + "/" + underHome).resolve("drover");
    }
}
