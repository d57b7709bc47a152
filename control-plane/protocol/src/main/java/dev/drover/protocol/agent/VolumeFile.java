package dev.drover.protocol.agent;

import dev.drover.protocol.api.vm.VmSpec;
import org.jspecify.annotations.Nullable;

/**
 * Where a volume's bytes are.
 *
 * @param copy tells this file from those that the volume had on other hosts; empty for its first
 * @param host that of a local one that has been made
 * @param made a VM has had it before, so a missing file is a loss and is never made afresh
 */
public record VolumeFile(
        long id,
        String name,
        String datastore,
        String copy,
        @Nullable String host,
        boolean made) {
    public @Nullable String sharedDatastore() {
        return isLocal() ? null : datastore;
    }

    public boolean isLocal() {
        return datastore.equals(VmSpec.LOCAL);
    }

    public VolumeFile copiedTo(String target, String as) {
        return new VolumeFile(id, name, datastore, as, target, true);
    }
}
