package dev.drover.protocol.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A registered disk image.
 *
 * @param format {@code qcow2} or {@code raw}
 * @param virtualSizeBytes the size of the disk that a guest sees
 * @param copies how many of the servers that answer have its bytes
 * @param reason why it cannot be used, if none has
 */
public record ImageView(
        String name,
        String format,
        long sizeBytes,
        long virtualSizeBytes,
        String sha256,
        String owner,
        Instant addedAt,
        @Nullable Integer copies,
        @Nullable String reason) {

    /** As a VM's record has it, with nothing that changes. */
    public ImageView(
            String name,
            String format,
            long sizeBytes,
            long virtualSizeBytes,
            String sha256,
            String owner,
            Instant addedAt) {
        this(name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, null, null);
    }

    public ImageView withCopies(int found) {
        String missing = found > 0
                ? null
                : "no server that is up has its bytes; start the one that had them, or add the same file again";
        return new ImageView(name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, found, missing);
    }
}
