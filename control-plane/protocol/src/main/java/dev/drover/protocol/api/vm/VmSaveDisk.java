package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** The disk to save, counted from 0 and by default the first, and the name of the new image. */
public record VmSaveDisk(String image, @Nullable Integer disk) {
    public VmSaveDisk checked() {
        Checks.require(image != null, "image is missing.", "Give the new image's name.");
        Checks.displayName("image", image);
        return this;
    }
}
