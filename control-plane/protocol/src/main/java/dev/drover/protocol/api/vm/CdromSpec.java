package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** A CD drive, which is empty if it has no image. */
public record CdromSpec(@Nullable String image) {
    public static final CdromSpec EMPTY = new CdromSpec(null);

    public CdromSpec checked() {
        if (image != null) {
            Checks.displayName("cdroms.image", image);
        }
        return this;
    }
}
