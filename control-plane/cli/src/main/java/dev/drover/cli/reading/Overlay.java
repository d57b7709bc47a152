package dev.drover.cli.reading;

import dev.drover.cli.client.Document;
import java.util.stream.Stream;

/** Lays the fields that a command line gives over those of a file. */
public final class Overlay {
    private Overlay() {}

    /** Variables and named resources are added to the file's. Any other field replaces it. */
    public static Document of(Document spec, Document options) {
        return options.fields().isEmpty()
                ? spec
                : withSizeOfAHost(spec, options)
                        .with(options)
                        .with(
                                "resources",
                                options.has("resources")
                                        ? spec.object("resources").with(options.object("resources"))
                                        : null)
                        .with("env", options.has("env") ? spec.object("env").with(options.object("env")) : null);
    }

    /** The options' sizes are for each host, and a lease needs one host, so the file's tasks are then divided evenly beforehand. */
    private static Document withSizeOfAHost(Document spec, Document options) {
        if (!spec.has("tasks")
                || Stream.of("cpus", "memoryBytes", "gpus", "nodes", "leases").noneMatch(options::has)) {
            return spec;
        }
        Document tasks = spec.object("tasks");
        long hosts = Math.max(1, options.has("nodes") ? options.number("nodes") : spec.number("nodes"));
        long each = (tasks.number("count") + hosts - 1) / hosts;
        return spec.without("tasks")
                .with("cpus", each * Math.max(1, spec.number("cpus")))
                .with("memoryBytes", tasks.is("memoryEach") ? each * spec.number("memoryBytes") : null)
                .with("gpus", tasks.is("gpusEach") ? each * spec.number("gpus") : null);
    }
}
