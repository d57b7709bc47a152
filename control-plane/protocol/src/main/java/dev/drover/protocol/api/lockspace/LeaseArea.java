package dev.drover.protocol.api.lockspace;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** Where a lockspace or a lease is on shared storage. The path is the same on every host. */
public record LeaseArea(String path, long offsetBytes) {
    static void check(@Nullable String path, @Nullable Long offsetBytes) {
        Checks.text("path", path);
        Checks.require(
                path != null
                        && path.startsWith("/")
                        && path.length() <= 1024
                        && path.chars().noneMatch(Character::isISOControl),
                "path is missing, too long or not absolute.",
                "Give that of a file or a block device which every host has.");
        Checks.range("offsetBytes", offsetBytes, 0, Checks.MOST_BYTES);
        Checks.require(
                offsetBytes == null || offsetBytes % (1 << 20) == 0,
                "offsetBytes is not a whole number of MiB.",
                "Give a multiple of the area's size.");
    }

    @Override
    public String toString() {
        return path + ":" + offsetBytes;
    }
}
