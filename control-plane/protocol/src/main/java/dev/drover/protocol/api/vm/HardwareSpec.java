package dev.drover.protocol.api.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The machine that a guest sees. Its first boot settles {@code machine} and {@code cpuModel}, which it then keeps on every host.
 *
 * @param machine {@code pc}, {@code q35} or one version of either, such as {@code pc-q35-7.2}. The default is {@code pc},
 *     unless something else here needs {@code q35}
 * @param firmware {@code bios}, the default, or {@code uefi}
 * @param diskBus {@code virtio}, {@code scsi} or {@code sata}. The default is {@code virtio}, and for Windows {@code sata}
 * @param os {@code linux}, the default, or {@code windows}
 * @param boot what is tried first: {@code disk}, the default, or {@code cdrom}
 * @param firmwareVariables an image of the format {@code file}, from which UEFI's variables start
 * @param tpmState the same for the TPM
 */
@RecordBuilder
public record HardwareSpec(
        @Nullable String machine,
        @Nullable String cpuModel,
        @Nullable String firmware,
        boolean secureBoot,
        boolean tpm,
        @Nullable String diskBus,
        @Nullable String os,
        @Nullable String boot,
        @Nullable String firmwareVariables,
        @Nullable String tpmState) {
    public static final HardwareSpec UNSTATED = HardwareSpecBuilder.builder().build();

    /** With the defaults filled in. */
    public HardwareSpec checked() {
        Checks.require(
                machine == null || machine.matches("pc|q35|pc-(i440fx|q35)-[\\w.-]{1,32}"),
                "hardware.machine is not a machine type.",
                "Give pc, q35, or one like pc-q35-7.2.");
        Checks.optionalLabel("hardware.cpuModel", cpuModel);
        Checks.oneOf("hardware.firmware", firmware, "bios", "uefi");
        Checks.oneOf("hardware.diskBus", diskBus, "virtio", "scsi", "sata");
        Checks.oneOf("hardware.os", os, "linux", "windows");
        Checks.oneOf("hardware.boot", boot, "disk", "cdrom");
        HardwareSpec filled = HardwareSpecBuilder.builder(this)
                .firmware(requireNonNullElse(firmware, secureBoot ? "uefi" : "bios"))
                .diskBus(requireNonNullElse(diskBus, isWindows() ? "sata" : "virtio"))
                .os(requireNonNullElse(os, "linux"))
                .boot(requireNonNullElse(boot, "disk"))
                .build();
        Checks.require(
                filled.isUefi() || (!secureBoot && firmwareVariables == null),
                "Secure Boot and firmware variables need UEFI.",
                "Give the firmware uefi, or leave them out.");
        Checks.require(tpm || tpmState == null, "hardware.tpmState is given without a TPM.", "Set hardware.tpm.");
        Checks.require(
                machine == null || isQ35() || !(secureBoot || filled.isSata()),
                "Secure Boot and SATA need the machine q35.",
                "Give that, or no machine.");
        boolean modern = filled.isUefi() || filled.isSata() || tpm || isWindows();
        return filled.keeping(requireNonNullElse(machine, modern ? "q35" : "pc"), cpuModel);
    }

    public HardwareSpec keeping(@Nullable String type, @Nullable String model) {
        return HardwareSpecBuilder.builder(this).machine(type).cpuModel(model).build();
    }

    public boolean isSettled() {
        return cpuModel != null && machine != null && machine.startsWith("pc-");
    }

    public boolean isQ35() {
        return machine != null && machine.contains("q35");
    }

    public boolean isUefi() {
        return "uefi".equals(firmware);
    }

    public boolean isSata() {
        return "sata".equals(diskBus);
    }

    public boolean isWindows() {
        return "windows".equals(os);
    }
}
