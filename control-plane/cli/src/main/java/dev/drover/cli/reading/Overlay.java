package dev.drover.cli.reading;

import dev.drover.cli.client.Document;

/** Lays the fields that a command line gives over those of a file. */
public final class Overlay {
    private Overlay() {}

    /** Variables are added to the file's. Any other field replaces it. */
    public static Document of(Document spec, Document options) {
        return options.fields().isEmpty()
                ? spec
                : spec.with(options)
                        .with("env", options.has("env") ? spec.object("env").with(options.object("env")) : null);
    }
}
