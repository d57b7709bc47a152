package dev.drover.cli.template;

import dev.drover.cli.reading.Warnings;
import java.util.List;
import java.util.stream.Stream;

/** The attributes for which Drover's machine has no setting: each is what it does anyway, harmless, or refused. */
final class Hardware {
    private final Warnings warnings;

    Hardware(Warnings warnings) {
        this.warnings = warnings;
    }

    void take(Section top) {
        refuse(top, "RAW", "passes settings straight to the hypervisor, which Drover does not allow.", "Remove it.");
        refuse(top, "PCI", "asks for a host's device, which Drover does not pass through.", "Remove it.");
        refuse(top, "TPM", "asks for a device that Drover's machine lacks.", "Remove it.");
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
                "SCHED_DS_REQUIREMENTS",
                "chooses a datastore by an expression.",
                "Remove it, and give --datastore NAME.");
        refuse(
                top,
                "BACKUP_CONFIG",
                "asks for backups, which Drover would not make.",
                "Remove it, and use 'drover vm save-disk'.");
        ignore(top, "the guest has a serial port and no screen; use 'drover vm console'", "GRAPHICS", "VIDEO", "INPUT");
        ignore(top, "Drover chooses the processor's model and the machine's features", "CPU_MODEL", "FEATURES");
        ignore(
                top,
                "a VM is resized only while it is stopped",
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
            case "BOOT" -> {
                if (!item.is("(disk0|hd)\\s*(,.*)?")) {
                    throw item.refused(
                            "is " + item.quoted() + ", but a VM boots from its first disk.",
                            "Put that DISK first, and remove BOOT.");
                } else if (!item.is("disk0|hd")) {
                    warnings.add(item, "is followed only as far as the first disk: no other device is tried.");
                }
            }
            case "FIRMWARE", "FIRMWARE_SECURE" -> {
                if (!item.is("bios|no|false")) {
                    throw item.refused(
                            "asks for UEFI, but the machine has a BIOS.", "Remove it if the image boots from one.");
                }
            }
            case "KERNEL", "KERNEL_DS", "INITRD", "INITRD_DS", "KERNEL_CMD", "ROOT", "BOOTLOADER" ->
                throw item.refused(
                        "is for a kernel from outside the disk, but a VM boots from its first disk.",
                        "Remove it, and use an image with a boot loader.");
            case "UUID" -> throw item.refused("cannot be chosen.", "Remove it.");
            default -> warnings.ignored(item, "every VM is the same kind of x86_64 machine");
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
