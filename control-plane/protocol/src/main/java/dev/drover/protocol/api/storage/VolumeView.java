package dev.drover.protocol.api.storage;

import org.jspecify.annotations.Nullable;

/**
 * A volume.
 *
 * @param host for a local one, once a VM has used it
 * @param vm the one that it is attached to
 */
public record VolumeView(
        String name,
        String owner,
        long sizeBytes,
        String datastore,
        @Nullable String host,
        @Nullable String vm) {}
