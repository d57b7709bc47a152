package dev.drover.protocol.api;

import java.time.Instant;

/**
 * A registered disk image.
 *
 * @param format {@code qcow2} or {@code raw}
 * @param virtualSizeBytes the size of the disk that a guest sees
 */
public record ImageView(
        String name,
        String format,
        long sizeBytes,
        long virtualSizeBytes,
        String sha256,
        String owner,
        Instant addedAt) {}
