package dev.drover.protocol.agent;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a host needs to build a VM.
 *
 * @param images those that the spec names, like its {@code volumes} and its {@code firewalls}
 * @param nics one for each of the spec's, in order
 */
public record Blueprint(
        VmSpec spec,
        List<ImageView> images,
        List<NicView> nics,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<VolumeFile> volumes,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Firewall> firewalls) {
    public Blueprint {
        volumes = requireNonNullElse(volumes, List.of());
        firewalls = requireNonNullElse(firewalls, List.of());
    }

    public Blueprint(VmSpec spec, List<ImageView> images, List<NicView> nics) {
        this(spec, images, nics, List.of(), List.of());
    }

    /** What its own disks may grow to, volumes and snapshots aside. */
    public long diskBytes() {
        return spec.disks().stream()
                .filter(disk -> disk.volume() == null)
                .mapToLong(this::diskBytes)
                .sum();
    }

    public long diskBytes(DiskSpec disk) {
        long ofImage = disk.image() == null ? 0 : image(disk.image()).virtualSizeBytes();
        return Math.max(requireNonNullElse(disk.sizeBytes(), 0L), Math.min(ofImage, Checks.MOST_BYTES));
    }

    public String datastore() {
        return requireNonNullElse(spec.sharedDatastore(), VmSpec.LOCAL);
    }

    public ImageView image(String name) {
        return images.stream()
                .filter(image -> image.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the order lacks the image " + name));
    }

    public VolumeFile volume(String name) {
        return volumes.stream()
                .filter(volume -> volume.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the order lacks the volume " + name));
    }

    public List<VolumeFile> localVolumes() {
        return volumes.stream().filter(VolumeFile::isLocal).toList();
    }

    /** What may reach the card at this place in the list. Absent if it is behind no firewall. */
    public @Nullable List<String> allowedTo(int nic) {
        List<String> names = nic < spec.cards().size() ? spec.cards().get(nic).firewallNames() : List.of();
        return names.isEmpty()
                ? null
                : firewalls.stream()
                        .filter(firewall -> names.contains(firewall.name()))
                        .flatMap(firewall -> firewall.allow().stream())
                        .distinct()
                        .toList();
    }

    public Devices devices() {
        return new Devices(spec.disks(), spec.cards(), spec.drives(), images, nics, volumes, firewalls);
    }

    public Blueprint with(Devices next) {
        VmSpec changed = VmSpecBuilder.builder(spec)
                .disks(next.disks())
                .nics(next.cards())
                .cdroms(next.cdroms().isEmpty() ? null : next.cdroms())
                .build();
        return new Blueprint(changed, next.images(), next.nics(), next.volumes(), next.firewalls());
    }

    public Blueprint with(VmSpec next) {
        return new Blueprint(next, images, nics, volumes, firewalls);
    }

    public Blueprint in(String datastore) {
        return with(VmSpecBuilder.builder(spec).datastore(datastore).build());
    }
}
