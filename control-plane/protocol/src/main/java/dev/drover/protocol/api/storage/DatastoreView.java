package dev.drover.protocol.api.storage;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where VMs' disks are: one host's {@code local}, or a directory that hosts share. Two shared ones of one name mean that some host has the wrong directory.
 * @param id what its directory is marked with; for a local one, its host's name
 * @param usedBytes by anything on its file system
 * @param promisedBytes what its VMs' disks may grow to
 * @param mostPromisedBytes its size times the overcommit, beyond which it gets no more disks */
public record DatastoreView(
        String name,
        String id,
        List<String> hosts,
        @Nullable Long sizeBytes,
        @Nullable Long usedBytes,
        long promisedBytes,
        @Nullable Long mostPromisedBytes) {}
