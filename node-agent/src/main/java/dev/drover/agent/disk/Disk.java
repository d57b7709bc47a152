package dev.drover.agent.disk;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One of a VM's qcow2 disks, as its order wants it.
 *
 * @param image what it is a clone of; absent for a blank disk
 */
public record Disk(
        int index, long sizeBytes, @Nullable Image image, boolean fullClone, boolean readOnly, boolean swap) {
    private static final long SECTOR = 512;

    /** Both names end up in paths and in XML, so neither is taken on trust. */
    public record Image(String sha256, String format, long sizeBytes) {
        public Image {
            if (!sha256.matches("[0-9a-f]{64}") || !format.matches("qcow2|raw")) {
                throw new IllegalArgumentException("not an image's checksum and format: " + sha256 + ", " + format);
            }
        }
    }

    /** The image that a linked clone needs for as long as it exists. */
    @Nullable
    public Image backing() {
        return fullClone ? null : image;
    }

    public static List<Disk> plan(Blueprint vm) {
        List<VmSpec.DiskSpec> disks = vm.spec().disks();
        return IntStream.range(0, disks.size())
                .mapToObj(index -> plan(index, disks.get(index), vm.images()))
                .toList();
    }

    private static Disk plan(int index, VmSpec.DiskSpec disk, List<ImageView> images) {
        long asked = requireNonNullElse(disk.sizeBytes(), 0L);
        if (disk.image() == null) {
            return new Disk(index, wholeSectors(asked), null, false, disk.readOnly(), disk.swap());
        }
        ImageView image = images.stream()
                .filter(each -> each.name().equals(disk.image()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the order lacks the image " + disk.image()));
        return new Disk(
                index,
                wholeSectors(Math.max(asked, image.virtualSizeBytes())),
                new Image(image.sha256(), image.format(), image.sizeBytes()),
                disk.fullClone(),
                disk.readOnly(),
                false);
    }

    private static long wholeSectors(long bytes) {
        return (bytes + SECTOR - 1) / SECTOR * SECTOR;
    }
}
