package dev.drover.protocol.api.storage;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A registered disk image.
 *
 * @param format {@code qcow2}, {@code raw}, {@code iso}, or {@code file} for one that is no disk
 * @param virtualSizeBytes the size of the disk that a guest sees
 * @param shared other users may see it and boot it; otherwise only its owner may
 * @param users which of them, if not all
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
        @Nullable List<String> users,
        @Nullable Integer copies,
        @Nullable String reason) {

    public static final String FILE = "file";

    /** As a VM's record has it, with nothing that changes. */
    public ImageView(
            String name,
            String format,
            long sizeBytes,
            long virtualSizeBytes,
            String sha256,
            String owner,
            Instant addedAt) {
        this(name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, null, null, null, null);
    }

    public ImageView shared(boolean on, @Nullable List<String> with) {
        return new ImageView(
                name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, on, with, copies, reason);
    }

    public boolean isSharedWith(Set<String> entries) {
        return Boolean.TRUE.equals(shared) && (users == null || users.stream().anyMatch(entries::contains));
    }

    public ImageView withCopies(int found) {
        String missing = found > 0
                ? null
                : "no server that is up has its bytes; start the one that had them, or add the same file again";
        return new ImageView(
                name, format, sizeBytes, virtualSizeBytes, sha256, owner, addedAt, shared, users, found, missing);
    }
}
