package dev.drover.agent.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Order;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.VmSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of a VM's qcow2 disks.
 *
 * @param backing the image that it is a linked clone of; absent for a blank disk
 */
record Disk(long sizeBytes, @Nullable Backing backing) {
    private static final long SECTOR = 512;

    /** Both names end up in paths and in XML, so neither is taken on trust. */
    record Backing(String sha256, String format, long sizeBytes) {
        Backing {
            if (!sha256.matches("[0-9a-f]{64}") || !format.matches("qcow2|raw")) {
                throw new IllegalArgumentException("not an image's checksum and format: " + sha256 + ", " + format);
            }
        }
    }

    static List<Disk> plan(Order.StartVm order) {
        return order.vm().spec().disks().stream()
                .map(disk -> plan(disk, order.vm().images()))
                .toList();
    }

    private static Disk plan(VmSpec.DiskSpec disk, List<ImageView> images) {
        long asked = requireNonNullElse(disk.sizeBytes(), 0L);
        if (disk.image() == null) {
            return new Disk(wholeSectors(asked), null);
        }
        ImageView image = images.stream()
                .filter(each -> each.name().equals(disk.image()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the order lacks the image " + disk.image()));
        return new Disk(
                wholeSectors(Math.max(asked, image.virtualSizeBytes())),
                new Backing(image.sha256(), image.format(), image.sizeBytes()));
    }

    private static long wholeSectors(long bytes) {
        return (bytes + SECTOR - 1) / SECTOR * SECTOR;
    }
}
