package dev.drover.protocol.api.storage;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A registered disk image.
 *
 * @param format {@code qcow2} or {@code raw}
 * @param virtualSizeBytes the size of the disk that a guest sees
 * @param shared every user may see it and boot it; otherwise only its owner may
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
        @Nullable Boolean shared,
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
        this(name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, null, null, null);
    }

    public ImageView shared(boolean on) {
        return new ImageView(name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, on, copies, reason);
    }

    public ImageView withCopies(int found) {
        String missing = found > 0
                ? null
                : "no server that is up has its bytes; start the one that had them, or add the same file again";
        return new ImageView(name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, shared, found, missing);
    }
}
