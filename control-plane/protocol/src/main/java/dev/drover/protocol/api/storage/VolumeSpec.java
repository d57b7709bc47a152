package dev.drover.protocol.api.storage;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.VmSpec;
import org.jspecify.annotations.Nullable;

/** A disk that outlives the VMs that it is attached to. Its datastore is {@code local} by default. */
public record VolumeSpec(
        String name, long sizeBytes, @Nullable String datastore) {
    public VolumeSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the volume one.");
        Checks.displayName("name", name);
        Checks.range("sizeBytes", sizeBytes, DiskSpec.LEAST_BYTES, Checks.MOST_BYTES);
        return new VolumeSpec(name, sizeBytes, Checks.label("datastore", requireNonNullElse(datastore, VmSpec.LOCAL)));
    }
}
