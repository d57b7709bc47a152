package dev.drover.it.faults;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A job that leaves a {@link Mark} as it starts and another as it ends. Its name is its client's own, and is unique. */
public record Errand(String name, int cpus, int millis, int exitCode, boolean rerunnable) {
    // The network namespace says which host it is truly on. A cancel ends only the sleep, so the last mark is still
    // left.
    private static final String SCRIPT = """
            host=$(readlink /proc/self/ns/net) || exit
            trap : TERM
            echo + "$1" $$ "$host" >> "$0"; sleep "$2"; echo - "$1" $$ "$host" >> "$0"
            exit "$3"
            """;

    public Map<String, Object> spec(Path marks) {
        return Map.of(
                "name",
                name,
                "cpus",
                cpus,
                "rerunnable",
                rerunnable,
                "command",
                List.of(
                        "sh",
                        "-c",
                        SCRIPT,
                        marks.toString(),
                        name,
                        Double.toString(millis / 1000.0),
                        Integer.toString(exitCode)));
    }
}
