package dev.drover.it.scale;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * What to measure, and at what size. {@code it-tests/bench scale} checks the arguments.
 *
 * @param window for how long an idle cost is measured
 * @param keep the load to keep up for a profiler, in place of the phases; or empty
 * @param servers with several, all that they serve is TLS
 */
record Plan(
        Path launcher,
        int hosts,
        int vms,
        int queued,
        int history,
        Duration window,
        List<String> phases,
        String keep,
        int servers) {
    static Plan of(String... arguments) {
        return new Plan(
                Path.of(arguments[0]),
                Integer.parseInt(arguments[1]),
                Integer.parseInt(arguments[2]),
                Integer.parseInt(arguments[3]),
                Integer.parseInt(arguments[4]),
                Duration.ofSeconds(Long.parseLong(arguments[5])),
                List.of(arguments[6].split(",", -1)),
                arguments[7],
                Integer.parseInt(arguments[8]));
    }

    boolean has(String... anyOf) {
        return Stream.of(anyOf).anyMatch(phases::contains);
    }

    /** The jobs in one measurement. */
    int batch() {
        return Math.max(1, Math.min(4000, queued / 20));
    }

    static int tenth(int whole) {
        return Math.max(1, whole / 10);
    }
}
