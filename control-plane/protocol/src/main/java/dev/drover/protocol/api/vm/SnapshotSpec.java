package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;

/** A snapshot to take. */
public record SnapshotSpec(String name) {
    public SnapshotSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the snapshot one.");
        Checks.label("name", name);
        return this;
    }
}
