package dev.drover.protocol.api;

/** A snapshot to take. */
public record SnapshotSpec(String name) {
    public SnapshotSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the snapshot one.");
        Checks.label("name", name);
        return this;
    }
}
