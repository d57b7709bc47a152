package dev.drover.cli.template;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what a template says of the machine. What Drover has no setting for is what it does anyway, harmless, or refused. */
final class Hardware {
    private final Warnings warnings;
    private final Disks disks;
    private Document spec = Document.empty();
    private boolean secure;
    private boolean sata;

    Hardware(Disks disks, Warnings warnings) {
        this.disks = disks;
        this.warnings = warnings;
    }

    /** Absent for the usual machine. */
    @Nullable
    Document take(Section top) {
        refuse(top, "RAW", "passes settings straight to the hypervisor, which Drover does not allow.", "Remove it.");
        refuse(top, "PCI", "asks for a host's device, which Drover does not pass through.", "Remove it.");

        refuse(top, "NUMA_NODE", "lays out NUMA nodes, which Drover does not do.", "Remove it.");
        refuse(top, "NIC_ALIAS", "asks for a second address on one card.", "Give another NIC instead.");
        refuse(
                top,
                "VMGROUP",
                "names a VM group, which Drover does not have.",
                "Remove it; --anti-affinity GROUP keeps VMs apart.");
        refuse(
                top,
                "SCHED_ACTION",
                "asks for an action at a later time, which Drover would not take.",
                "Remove it, and run the drover command from cron.");

        refuse(
                top,
                "BACKUP_CONFIG",
                "asks for backups, which Drover would not make.",
                "Remove it, and run 'drover vm backup' from cron.");
        ignore(top, "every guest has the same video card, keyboard and pointer", "VIDEO", "INPUT");
        ignore(
                top,
                "CPUs and memory are resized only while a VM is stopped",
                "MEMORY_MAX",
                "VCPU_MAX",
                "MEMORY_SLOTS",
                "MEMORY_RESIZE_MODE",
                "HOT_RESIZE");
        ignore(top, "Drover keeps no prices", "CPU_COST", "MEMORY_COST", "DISK_COST");
        ignore(top, "the datastore is chosen by --datastore", "SCHED_DS_RANK");
        Attribute hypervisor = top.take("HYPERVISOR");
        if (hypervisor != null && !hypervisor.is("kvm|qemu")) {
            throw hypervisor.refused(
                    "is " + hypervisor.quoted() + ", but Drover runs only KVM and QEMU.",
                    "Remove it if the image boots there.");
        }
        items(top, "OS").forEach(this::system);
        items(top, "TOPOLOGY").forEach(this::topology);
        items(top, "GRAPHICS").stream()
                .filter(item -> !(item.name().equals("TYPE") && item.is("vnc")))
                .forEach(item ->
                        warnings.ignored(item, "a screen is VNC, which only its owner reaches, with 'drover vm vnc'"));
        items(top, "FEATURES").forEach(this::feature);
        items(top, "CPU_MODEL").forEach(this::processor);
        String bus = switch (disks.prefix()) {
            case "sd" -> sata ? "sata" : "scsi";
            case "hd" -> "sata";
            case "vd" -> spec.has("os") ? "virtio" : null;
            default -> null;
        };
        // OpenNebula's editor sets the flag whatever the firmware.
        Document all = spec.with("diskBus", bus)
                .with("secureBoot", (secure && spec.has("firmware")) ? true : null)
                .with("tpm", top.takeAll("TPM").stream().anyMatch(tpm -> !tpm.isEmpty()) ? true : null);
        if (("sata".equals(bus) || all.is("secureBoot") || (bus == null && all.has("os")))
                && !all.text("machine").contains("q35")) {
            all = all.without("machine");
        }
        return all.fields().isEmpty() ? null : all;
    }

    private void feature(Attribute item) {
        if (item.name().matches("HYPERV|LOCALTIME") && item.is("yes")) {
            spec = spec.with("os", "windows");
        } else if (!(item.name().matches("ACPI|APIC|PAE|GUEST_AGENT") ? item.is("yes") : item.is("no"))) {
            warnings.ignored(item, "Drover chooses the machine's features");
        }
    }

    private void processor(Attribute item) {
        if (item.name().equals("MODEL") && !item.is("host.*")) {
            spec = spec.with("cpuModel", item.checked(text -> Checks.label("It", text)));
        } else {
            warnings.ignored(item, "a VM gets the model of its first host, with that host's features");
        }
    }

    private void boot(Attribute item) {
        String first = item.text().toLowerCase(Locale.ROOT).split("\\s*,", 2)[0];
        String device = first.matches("disk\\d{1,2}")
                ? disks.bootableAt(Integer.parseInt(first.substring(4)))
                : first.equals("hd") ? "disk" : first;
        if (!device.matches("disk|cdrom")) {
            throw item.refused(
                    "is " + item.quoted() + ", but a VM boots from its first disk or from a CD.",
                    "Put that DISK first, and remove BOOT.");
        } else if (device.equals("cdrom")) {
            spec = spec.with("boot", device);
        }
        if (item.text().contains(",")) {
            warnings.add(item, "is followed only as far as the first disk and the CDs: no other device is tried.");
        }
    }

    private static void refuse(Section top, String name, String cause, String remedy) {
        for (Attribute attribute : top.takeAll(name)) {
            // OpenNebula's editor leaves a RAW with no DATA behind.
            boolean idle = attribute.items() != null
                    && name.equals("RAW")
                    && attribute.vector().stream()
                            .allMatch(item -> item.isEmpty() || item.name().matches("TYPE|VALIDATE"));
            if (!attribute.isEmpty() && !idle) {
                throw attribute.refused(cause, remedy);
            }
        }
    }

    private void ignore(Section top, String reason, String... names) {
        Stream.of(names)
                .flatMap(name -> top.takeAll(name).stream())
                .filter(attribute -> !attribute.isEmpty())
                .forEach(attribute -> warnings.ignored(attribute, reason));
    }

    private static List<Attribute> items(Section top, String name) {
        return top.takeAll(name).stream()
                .flatMap(vector -> vector.vector().stream())
                .filter(item -> !item.isEmpty())
                .toList();
    }

    private void system(Attribute item) {
        switch (item.name()) {
            case "ARCH" -> {
                if (item.is("i[3-6]86")) {
                    warnings.ignored(item, "the machine is x86_64, which runs 32-bit guests too");
                } else if (!item.is("x86_64")) {
                    throw item.refused(
                            "is " + item.quoted() + ", but the machine is x86_64.", "Use an image for that.");
                }
            }
            case "BOOT" -> boot(item);
            case "FIRMWARE" -> {
                if (item.is("(?s).*(uefi|ovmf).*")) {
                    spec = spec.with("firmware", "uefi");
                } else if (!item.is("bios")) {
                    throw item.refused("is " + item.quoted() + ".", "Write BIOS or UEFI.");
                }
            }
            case "FIRMWARE_SECURE" -> secure = item.isYes();
            case "SD_DISK_BUS" -> sata = item.is("sata");
            case "MACHINE" -> {
                // A version is that of the old hosts' QEMU, which these may lack.
                spec = spec.with("machine", item.is(".*q35.*") ? "q35" : "pc");
                if (!item.is("pc|q35")) {
                    warnings.add(item, "is read as the newest " + spec.text("machine") + " of the VM's first host.");
                }
            }
            case "KERNEL", "KERNEL_DS", "INITRD", "INITRD_DS", "KERNEL_CMD", "ROOT", "BOOTLOADER" ->
                throw item.refused(
                        "is for a kernel from outside the disk, but a VM boots from its first disk.",
                        "Remove it, and use an image with a boot loader.");
            case "UUID" -> throw item.refused("cannot be chosen.", "Remove it.");
            default -> warnings.ignored(item, "Drover has no such setting for a machine");
        }
    }

    private void topology(Attribute item) {
        if (item.name().matches("HUGEPAGE_SIZE|NODE_AFFINITY")
                || (item.name().equals("PIN_POLICY") && !item.is("none"))) {
            throw item.refused(
                    "asks for pinning or huge pages, which Drover does not give.", "Remove it to run without.");
        }
        warnings.ignored(item, "only VCPU says what processors the guest has");
    }
}
