package dev.drover.protocol.api;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A virtual machine, as the user asked for it. {@link #checked} refuses a bad one and fills in the defaults.
 *
 * @param cpus the share of the host that it reserves
 * @param vcpus the processors that the guest sees
 */
public record VmSpec(
        @Nullable String name,
        @Nullable Cpus cpus,
        @Nullable Integer vcpus,
        @Nullable Long memoryBytes,
        List<Disk> disks,
        @Nullable List<Map<String, Object>> nics) {

    private static final long MIB = 1 << 20;
    private static final long DEFAULT_MEMORY = 512 * MIB;
    private static final int MOST_DISKS = 16;

    /** A linked clone of an image, grown to {@code sizeBytes} if that is given; or a blank disk of that size. */
    public record Disk(@Nullable String image, @Nullable Long sizeBytes) {}

    public VmSpec checked() {
        Checks.name(name);
        Checks.cpus(cpus);
        Checks.range("memoryBytes", memoryBytes, 2 * MIB, Checks.MOST_BYTES);
        Checks.range("vcpus", processors(), 1, 255);
        Checks.require(nics == null || nics.isEmpty(), "nics is not empty, but VMs have no networks.", "Leave it out.");
        Checks.require(
                disks != null && !disks.isEmpty() && disks.size() <= MOST_DISKS,
                "disks must hold from 1 to " + MOST_DISKS + " disks.",
                "Give at least one, such as {\"image\": \"NAME\"}.");
        for (Disk disk : disks) {
            Checks.require(
                    disk != null && (disk.image() != null || disk.sizeBytes() != null),
                    "One of disks has neither image nor sizeBytes.",
                    "Give one or both.");
            Checks.range("disks.sizeBytes", disk.sizeBytes(), MIB, Checks.MOST_BYTES);
            if (disk.image() != null) {
                Checks.label("disks.image", disk.image());
            }
        }
        return new VmSpec(name, needs().cpus(), processors(), needs().memoryBytes(), disks, List.of());
    }

    public Resources needs() {
        return new Resources(requireNonNullElse(cpus, Cpus.ONE), requireNonNullElse(memoryBytes, DEFAULT_MEMORY), 0);
    }

    public int processors() {
        return requireNonNullElse(vcpus, needs().cpus().roundedUp());
    }
}
