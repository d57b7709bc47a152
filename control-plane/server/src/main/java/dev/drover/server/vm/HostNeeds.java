package dev.drover.server.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Abilities;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.dispatch.Constraints;
import dev.drover.server.dispatch.PlacementRequest;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a VM needs of a host, as the scheduler is told it. */
final class HostNeeds {
    private HostNeeds() {}

    /** The disks are given for a migration that takes them along. */
    static PlacementRequest request(
            Vm vm, @Nullable String only, List<String> notOn, Operation.@Nullable Destination disks) {
        VmSpec spec = vm.spec();
        Run run = vm.run();
        Constraints wants = new Constraints(
                disks == null
                        ? spec.sharedDatastore()
                        : vm.blueprint().in(disks.datastore()).spec().sharedDatastore(),
                disks != null
                        ? disks.datastoreId()
                        : run == null ? null : run.disks().datastoreId(),
                bridges(vm.blueprint()),
                spec.requirements(),
                spec.rank(),
                "pack".equals(spec.placement()),
                spec.antiAffinity() == null ? null : vm.owner() + "/" + spec.antiAffinity(),
                notOn,
                spec.leaseUses(),
                vm.blueprint().diskBytes(),
                null,
                disks == null || disks.live() ? spec.pools() : null,
                spec.reservation(),
                null,
                abilities(vm.blueprint(), disks != null));
        return new PlacementRequest(
                Workload.Kind.VM,
                spec.needs(),
                vm.payer(),
                false,
                only,
                wants.equals(Constraints.NONE) ? null : wants,
                null);
    }

    /** Those that the site has made. */
    private static List<String> bridges(Blueprint vm) {
        return vm.nics().stream()
                .filter(nic -> !nic.isOnDroversBridge())
                .map(NicView::bridge)
                .distinct()
                .sorted()
                .toList();
    }

    /** Absent for a VM that any host can run. */
    private static @Nullable List<String> abilities(Blueprint vm, boolean movesDisks) {
        Set<String> needs = new TreeSet<>();
        HardwareSpec hardware = requireNonNullElse(vm.spec().hardware(), HardwareSpec.UNSTATED);
        Optional.ofNullable(hardware.machine())
                .filter(type -> !type.equals("pc"))
                .map(Abilities::machine)
                .ifPresent(needs::add);
        Optional.ofNullable(hardware.cpuModel()).map(Abilities::cpu).ifPresent(needs::add);
        if (hardware.isUefi()) {
            needs.add(hardware.secureBoot() ? Abilities.SECURE_BOOT : Abilities.UEFI);
        }
        if (hardware.tpm()) {
            needs.add(Abilities.TPM);
        }
        for (NicView nic : vm.nics()) {
            Optional.ofNullable(nic.uplink()).map(Abilities::uplink).ifPresent(needs::add);
            if (nic.isOnDroversBridge() || nic.dhcp() != null) {
                needs.add(Abilities.NETWORKS);
            }
        }
        vm.volumes().stream()
                .filter(volume -> !volume.isLocal())
                .forEach(volume -> needs.add(Abilities.datastore(volume.datastore())));
        if (needs.isEmpty() && (movesDisks || hasNewDevices(vm, hardware))) {
            needs.add(Abilities.DEVICES);
        }
        return needs.isEmpty() ? null : List.copyOf(needs);
    }

    private static boolean hasNewDevices(Blueprint vm, HardwareSpec hardware) {
        VmSpec spec = vm.spec();
        return !vm.volumes().isEmpty()
                || !vm.firewalls().isEmpty()
                || !spec.files().isEmpty()
                || "scsi".equals(hardware.diskBus())
                || hardware.isWindows()
                || spec.drives().stream().anyMatch(drive -> drive.image() != null)
                || spec.disks().stream().anyMatch(disk -> disk.number() != null)
                || spec.cards().stream().anyMatch(card -> card.mac() != null)
                || vm.nics().stream().anyMatch(nic -> nic.ip() == null);
    }
}
