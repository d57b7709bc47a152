package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * A clone of an image, grown to {@code sizeBytes} if that is given; a blank disk of that size; or a volume.
 *
 * @param fullClone a copy that does not need the image, instead of a linked clone
 * @param swap a blank disk that is formatted as swap space
 * @param volume one of the owner's. With an image, a volume that does not exist is made as a copy of it
 * @param number by which it is known while the VM has it; by default its place in the list, from 0
 */
@RecordBuilder
public record DiskSpec(
        @Nullable String image,
        @Nullable Long sizeBytes,
        boolean fullClone,
        boolean readOnly,
        boolean swap,
        @Nullable String volume,
        @Nullable Integer number) {
    public static final long LEAST_BYTES = 1 << 20;

    public static DiskSpec of(@Nullable String image, @Nullable Long sizeBytes) {
        return new DiskSpec(image, sizeBytes, false, false, false, null, null);
    }

    public DiskSpec sized(long bytes) {
        return DiskSpecBuilder.builder(this).sizeBytes(bytes).build();
    }

    public DiskSpec numbered(int as) {
        return DiskSpecBuilder.builder(this).number(as).build();
    }

    public DiskSpec checked() {
        Checks.require(
                image != null || sizeBytes != null || volume != null,
                "One of disks has neither image nor sizeBytes.",
                "Give one or both, or a volume.");
        Checks.range("disks.sizeBytes", sizeBytes, LEAST_BYTES, Checks.MOST_BYTES);
        Checks.range("disks.number", number, 0, VmSpec.MOST_DISKS - 1);
        Checks.require(
                image == null ? !fullClone : !swap,
                "One of disks is a fullClone of no image, or swap with an image.",
                "Leave that flag out.");
        Checks.require(volume == null || !swap, "A volume cannot be swap space.", "Leave that flag out.");
        if (image != null) {
            Checks.displayName("disks.image", image);
        }
        if (volume != null) {
            Checks.displayName("disks.volume", volume);
        }
        return this;
    }
}
