package dev.drover.server.inventory;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.NetworkTable;
import dev.drover.persistence.VolumeTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.Firewall;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.storage.VolumeSpec;
import dev.drover.protocol.api.vm.CdromSpec;
import dev.drover.protocol.api.vm.ContextFile;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.DiskSpecBuilder;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.NicSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import dev.drover.server.image.ImageStore;
import dev.drover.server.network.Addresses;
import dev.drover.server.quota.Budget;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Sets aside what a spec names and its VM does not have yet, within one transaction.
 *
 * @param entries those that stand for the owner in a list of users
 */
public record Equipment(Inventory.Tables tables, long vm, Budget budget, Set<String> entries) {
    private static final long MOST_FILE_BYTES = 256 << 20;

    /** A second try for the same new VM gets the same things. */
    public Blueprint forNew(VmSpec spec) {
        return add(new Blueprint(spec, List.of(), List.of()), 0);
    }

    /** The blueprint's spec is as it is wanted, with new cards at its end. The rest of it is what the VM keeps. */
    public Blueprint forChange(Blueprint wanted) {
        return add(wanted, unusedCard(wanted).orElseGet(() -> tables.networks().nextCard(vm)));
    }

    /** The number under which an earlier try leased the new card's address, if that try never reached the VM. */
    private Optional<Integer> unusedCard(Blueprint wanted) {
        List<NicSpec> cards = wanted.spec().cards();
        if (cards.size() != wanted.nics().size() + 1) {
            return Optional.empty();
        }
        NicSpec card = cards.get(cards.size() - 1);
        return tables.networks().cardsOn(vm, card.network()).stream()
                .filter(number -> tables.networks()
                        .leaseOf(vm, number)
                        .filter(lease -> wanted.nics().stream()
                                .noneMatch(nic -> nic.mac().equals(lease.mac())))
                        .filter(lease -> card.mac() == null || card.mac().equals(lease.mac()))
                        .filter(lease -> card.ip() == null || Objects.equals(lease.ip(), Ipv4.parse("ip", card.ip())))
                        .isPresent())
                .findFirst();
    }

    private Blueprint add(Blueprint had, int firstCard) {
        VmSpec asked = had.spec();
        List<VolumeFile> volumes = new ArrayList<>();
        List<DiskSpec> disks = asked.disks().stream()
                .map(disk -> disk.volume() == null ? disk : attach(disk, had, volumes))
                .toList();
        VmSpec spec = VmSpecBuilder.builder(asked).disks(disks).build();
        Blueprint equipped = new Blueprint(
                spec,
                spec.imageNames().stream().map(name -> image(name, had)).toList(),
                Stream.concat(had.nics().stream(), lease(had, firstCard).stream())
                        .toList(),
                List.copyOf(volumes),
                // With no card left, they wait for the next.
                spec.cards().isEmpty()
                        ? had.firewalls()
                        : spec.cards().stream()
                                .flatMap(card -> card.firewallNames().stream())
                                .distinct()
                                .sorted()
                                .map(name -> firewall(name, had))
                                .toList());
        checkImages(equipped);
        Checks.require(
                volumes.stream()
                                .map(VolumeFile::host)
                                .filter(Objects::nonNull)
                                .distinct()
                                .count()
                        <= 1,
                "Those volumes are local to different hosts.",
                "Attach only those of one host.");
        return equipped;
    }

    private ImageView image(String name, Blueprint had) {
        return had.images().stream()
                .filter(image -> image.name().equals(name))
                .findFirst()
                .orElseGet(() -> ImageStore.hold(tables.images(), vm, budget.user(), entries, name));
    }

    private static void checkImages(Blueprint vm) {
        for (DiskSpec disk : vm.spec().disks()) {
            ImageView image = disk.image() == null ? null : vm.image(disk.image());
            if (image != null) {
                Checks.require(
                        !image.format().equals(ImageView.FILE),
                        "The image '" + image.name() + "' is a file, not a disk.",
                        "Name another.");
                Checks.require(
                        disk.sizeBytes() == null || disk.sizeBytes() >= image.virtualSizeBytes(),
                        "disks.sizeBytes is smaller than the image '" + image.name() + "'.",
                        "Give at least " + image.virtualSizeBytes() + ".");
            }
        }
        vm.spec().drives().stream()
                .map(CdromSpec::image)
                .filter(Objects::nonNull)
                .forEach(name -> Checks.require(
                        vm.image(name).format().matches("iso|raw"),
                        "The image '" + name + "' is not that of a CD.",
                        "Add an ISO with drover image add."));
        HardwareSpec hardware = requireNonNullElse(vm.spec().hardware(), HardwareSpec.UNSTATED);
        long fileBytes = Stream.concat(
                        vm.spec().files().stream().map(ContextFile::image),
                        Stream.of(hardware.firmwareVariables(), hardware.tpmState()))
                .filter(Objects::nonNull)
                .mapToLong(name -> vm.image(name).sizeBytes())
                .sum();
        Checks.require(
                fileBytes <= MOST_FILE_BYTES,
                "Its context's files and its firmware's take over " + Sizes.format(MOST_FILE_BYTES) + ".",
                "Keep large data on a disk.");
    }

    private List<NicView> lease(Blueprint had, int firstCard) {
        List<NicSpec> cards = had.spec().cards();
        HardwareSpec hardware = had.spec().hardware();
        List<NicSpec> added = cards.subList(had.nics().size(), cards.size());
        List<NicView> nics = new Addresses(
                        tables.networks(), vm, hardware != null && hardware.isWindows() ? "e1000e" : "virtio")
                .take(added, firstCard);
        for (int index = 0; index < nics.size(); index++) {
            NicView nic = nics.get(index);
            NetworkTable.Network network =
                    tables.networks().named(nic.network()).orElseThrow();
            budget.requireAddresses(
                    tables.vms().addressesOf(budget.user()),
                    network,
                    tables.vms().addressesOf(budget.user(), nic.network()),
                    entries);
            if (added.get(index).mac() != null
                    && (nic.ip() == null || !nic.mac().equals(Ipv4.mac(Ipv4.parse("ip", nic.ip()))))) {
                budget.requireChoiceOfMac(network);
            }
        }
        return nics;
    }

    private DiskSpec attach(DiskSpec disk, Blueprint had, List<VolumeFile> attached) {
        String name = requireNonNull(disk.volume());
        if (had.volumes().stream().anyMatch(volume -> volume.name().equals(name))) {
            attached.add(had.volume(name));
            return disk;
        }
        Volumes volumes = new Volumes(tables, budget.user());
        if (disk.image() != null && tables.volumes().lock(name, budget.user()).isEmpty()) {
            volumes.add(new VolumeSpec(name, image(disk.image(), had).virtualSizeBytes(), had.datastore()));
        }
        VolumeTable.Volume volume = volumes.unattached(name, vm);
        long bytes = Math.max(volume.sizeBytes(), requireNonNullElse(disk.sizeBytes(), 0L));
        tables.volumes().attach(volume.id(), vm);
        tables.volumes().resize(volume.id(), bytes);
        attached.add(Volumes.file(volume));
        // What a guest has written there is never replaced by the image.
        String image = volume.made() ? null : disk.image();
        return DiskSpecBuilder.builder(disk)
                .image(image)
                .fullClone(image != null)
                .sizeBytes(bytes)
                .build();
    }

    private Firewall firewall(String name, Blueprint had) {
        return had.firewalls().stream()
                .filter(firewall -> firewall.name().equals(name))
                .findFirst()
                .orElseGet(() -> {
                    Firewall found = Firewalls.rules(tables.firewalls()
                            .named(name, budget.user())
                            .orElseThrow(() -> Refusal.invalid(
                                            "There is no firewall '" + name + "'.", "See drover firewall list.")
                                    .exception()));
                    tables.vms().useFirewall(vm, found.id(), found.revision());
                    return found;
                });
    }
}
