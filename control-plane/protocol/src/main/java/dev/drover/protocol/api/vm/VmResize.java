package dev.drover.protocol.api.vm;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/**
 * A VM's new size. What is left out stays, except that vCPUs which were its CPUs rounded up follow them. A disk, known by its number, can
 * only grow, which it also does while the VM runs.
 */
public record VmResize(
        @Nullable Cpus cpus,
        @Nullable Integer vcpus,
        @Nullable Long memoryBytes,
        @Nullable Integer disk,
        @Nullable Long diskSizeBytes) {
    public VmResize checked() {
        Checks.require(
                cpus != null || vcpus != null || memoryBytes != null || diskSizeBytes != null,
                "Nothing is to be resized.",
                "Give cpus, vcpus, memoryBytes or diskSizeBytes.");
        Checks.require(
                disk == null || diskSizeBytes != null, "disk is given without diskSizeBytes.", "Give its new size.");
        return this;
    }
}
