package dev.drover.agent.disk;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.vm.CdromSpec;
import dev.drover.protocol.api.vm.ContextFile;
import dev.drover.protocol.api.vm.DiskSpec;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of a VM's qcow2 disks, as its order wants it.
 *
 * @param index its number in the VM
 * @param image what it is a clone of; absent for a blank disk
 */
public record Disk(
        int index,
        long sizeBytes,
        @Nullable Image image,
        boolean fullClone,
        boolean readOnly,
        boolean swap,
        @Nullable VolumeFile volume) {
    private static final long SECTOR = 512;

    /** Both names end up in paths and in XML, so neither is taken on trust. */
    public record Image(String sha256, String format, long sizeBytes) {
        public Image {
            if (!sha256.matches("[0-9a-f]{64}") || !format.matches("qcow2|raw")) {
                throw new IllegalArgumentException("not an image's checksum and format: " + sha256 + ", " + format);
            }
        }

        public static Image of(ImageView image) {
            return new Image(
                    image.sha256(), image.format().matches("iso|file") ? "raw" : image.format(), image.sizeBytes());
        }
    }

    /** The image that a linked clone needs for as long as it exists. */
    @Nullable
    public Image backing() {
        return fullClone ? null : image;
    }

    /** By which a guest finds it in /dev/disk/by-id. A volume has the same in every VM. */
    public String serial() {
        return volume == null ? "drover-disk-" + index : "vol-" + HexFormat.of().toHexDigits(volume.id());
    }

    public static List<Disk> plan(Blueprint vm) {
        return vm.spec().numberedDisks().entrySet().stream()
                .map(disk -> plan(disk.getKey(), disk.getValue(), vm))
                .toList();
    }

    /** The images that must be at hand for as long as the VM is as it is. */
    static Set<Image> imagesOf(Blueprint vm) {
        return Stream.concat(
                        plan(vm).stream().flatMap(disk -> Stream.ofNullable(disk.backing())),
                        Stream.concat(
                                        vm.spec().drives().stream().map(CdromSpec::image),
                                        vm.spec().files().stream().map(ContextFile::image))
                                .filter(Objects::nonNull)
                                .map(name -> Image.of(vm.image(name))))
                .collect(Collectors.toSet());
    }

    private static Disk plan(int index, DiskSpec disk, Blueprint vm) {
        return new Disk(
                index,
                (vm.diskBytes(disk) + SECTOR - 1) / SECTOR * SECTOR,
                disk.image() == null ? null : Image.of(vm.image(disk.image())),
                disk.fullClone(),
                disk.readOnly(),
                disk.swap(),
                disk.volume() == null ? null : vm.volume(disk.volume()));
    }
}
