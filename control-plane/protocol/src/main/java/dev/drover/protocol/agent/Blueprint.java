package dev.drover.protocol.agent;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.List;
import java.util.stream.IntStream;

/**
 * All that a host needs to build a VM.
 *
 * @param images those that the spec's disks name
 * @param nics one for each of the spec's, in order
 */
public record Blueprint(VmSpec spec, List<ImageView> images, List<NicView> nics) {
    /** What its disks may grow to, snapshots aside. */
    public long diskBytes() {
        return IntStream.range(0, spec.disks().size())
                .mapToLong(this::diskBytes)
                .sum();
    }

    public long diskBytes(int index) {
        VmSpec.DiskSpec disk = spec.disks().get(index);
        long ofImage = images.stream()
                .filter(image -> image.name().equals(disk.image()))
                .mapToLong(ImageView::virtualSizeBytes)
                .sum();
        return Math.max(requireNonNullElse(disk.sizeBytes(), 0L), Math.min(ofImage, 1L << 50));
    }

    public String datastore() {
        return requireNonNullElse(spec.sharedDatastore(), VmSpec.LOCAL);
    }
}
