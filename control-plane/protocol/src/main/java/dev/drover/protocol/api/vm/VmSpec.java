package dev.drover.protocol.api.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Notices;
import dev.drover.protocol.api.lockspace.LeaseUse;
import dev.drover.protocol.api.network.Ipv4;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A virtual machine, as the user asked for it. {@link #checked} refuses a bad one and fills in the defaults.
 *
 * @param cpus the share of the host that it reserves
 * @param vcpus the processors that the guest sees
 * @param disks it boots from the first
 * @param datastore where its disks are: a shared one, or {@code local}, which pins it to its first host
 * @param context the variables of an OpenNebula context CD
 * @param requirements a ClassAd expression that its host must make true
 * @param rank a ClassAd expression, by which the highest host is chosen
 * @param placement {@code spread}, the default, or {@code pack}: how hosts of equal rank are chosen
 * @param antiAffinity no two of an owner's VMs in this group share a host
 * @param restart {@code never}, {@code on-failure}, or {@code always}, which includes the guest's powering off. The default is
 *     {@code on-failure} with a lease and a shared datastore, and else {@code never}
 * @param attributes the user's own, which Drover only keeps
 * @param account as for a job, like {@code resources}, {@code pools}, {@code reservation} and {@code notices}
 */
@RecordBuilder
public record VmSpec(
        @Nullable String name,
        @Nullable Cpus cpus,
        @Nullable Integer vcpus,
        @Nullable Long memoryBytes,
        List<DiskSpec> disks,
        @Nullable String datastore,
        @Nullable List<NicSpec> nics,
        @Nullable CloudInitSpec cloudInit,
        @Nullable Map<String, String> context,
        @Nullable String requirements,
        @Nullable String rank,
        @Nullable String placement,
        @Nullable String antiAffinity,
        @Nullable String restart,
        boolean held,
        @Nullable Map<String, String> attributes,
        @Nullable List<LeaseUse> leases,
        @Nullable String account,
        @Nullable Map<String, Long> resources,
        @Nullable Map<String, Long> pools,
        @Nullable String reservation,
        @Nullable Notices notices) {

    public static final String LOCAL = "local";

    /** Its spec is in each of its orders, and in every list. */
    public static final int MOST_BYTES = 256 << 10;

    private static final long MIB = 1 << 20;
    private static final long DEFAULT_MEMORY = 512 * MIB;
    private static final int MOST_DISKS = 16;
    private static final int MOST_NICS = 8;

    /**
     * A clone of an image, grown to {@code sizeBytes} if that is given; or a blank disk of that size.
     *
     * @param fullClone a copy that does not need the image, instead of a linked clone
     * @param swap a blank disk that is formatted as swap space
     */
    public record DiskSpec(
            @Nullable String image, @Nullable Long sizeBytes, boolean fullClone, boolean readOnly, boolean swap) {
        public static DiskSpec of(@Nullable String image, @Nullable Long sizeBytes) {
            return new DiskSpec(image, sizeBytes, false, false, false);
        }

        public DiskSpec sized(long bytes) {
            return new DiskSpec(image, bytes, fullClone, readOnly, swap);
        }

        void check() {
            Checks.require(
                    image != null || sizeBytes != null,
                    "One of disks has neither image nor sizeBytes.",
                    "Give one or both.");
            Checks.range("disks.sizeBytes", sizeBytes, MIB, Checks.MOST_BYTES);
            Checks.require(
                    image == null ? !fullClone : !swap,
                    "One of disks is a fullClone of no image, or swap with an image.",
                    "Leave that flag out.");
            if (image != null) {
                Checks.imageName("disks.image", image);
            }
        }
    }

    /**
     * A network card.
     *
     * @param ip the address to lease; by default, any that is free
     * @param model {@code virtio}, the default, {@code e1000} or {@code rtl8139}
     */
    public record NicSpec(
            String network, @Nullable String ip, @Nullable String model) {
        void check() {
            Checks.require(network != null, "One of nics has no network.", "Name one from drover network list.");
            Checks.label("nics.network", network);
            Checks.oneOf("nics.model", model, "virtio", "e1000", "rtl8139");
            if (ip != null) {
                Ipv4.parse("nics.ip", ip);
            }
        }
    }

    /**
     * A NoCloud seed, which also carries the addresses of the VM's cards.
     *
     * @param hostname by default it is made from the VM's name, or its id
     */
    public record CloudInitSpec(
            @Nullable String hostname,
            @Nullable List<String> sshKeys,
            @Nullable String userData) {
        void check() {
            Checks.require(
                    hostname == null || hostname.matches("[A-Za-z0-9]([A-Za-z0-9.-]{0,251}[A-Za-z0-9])?"),
                    "cloudInit.hostname is not a host name.",
                    "Use letters, digits, dots and dashes.");
            Checks.texts("cloudInit.sshKeys", sshKeys);
            Checks.require(
                    sshKeys == null || sshKeys.stream().noneMatch(key -> key.contains("PRIVATE KEY")),
                    "cloudInit.sshKeys holds a private key.",
                    "Give the public one, whose file ends in .pub.");
            Checks.text("cloudInit.userData", userData);
        }
    }

    public VmSpec checked() {
        Checks.name(name);
        Checks.cpus(cpus);
        LeaseUse.check(leases);
        Checks.range("memoryBytes", memoryBytes, 2 * MIB, Checks.MOST_BYTES);
        Checks.range("vcpus", processors(), 1, 255);
        checkDevices();
        checkGuest();
        Checks.expression("requirements", requirements, Checks.LONGEST_EXPRESSION);
        Checks.expression("rank", rank, Checks.LONGEST_EXPRESSION);
        Checks.oneOf("placement", placement, "spread", "pack");
        Checks.oneOf("restart", restart, "never", "on-failure", "always");
        if (antiAffinity != null) {
            Checks.label("antiAffinity", antiAffinity);
        }
        checkSharing();
        return VmSpecBuilder.builder(this)
                .cpus(needs().cpus())
                .vcpus(processors())
                .memoryBytes(needs().memoryBytes())
                .datastore(Checks.label("datastore", requireNonNullElse(datastore, LOCAL)))
                .nics(cards())
                .build();
    }

    private void checkSharing() {
        Checks.optionalLabel("account", account);
        Checks.optionalLabel("reservation", reservation);
        Checks.counts("resources", resources);
        Checks.counts("pools", pools);
        Checks.require(
                needs().typedGpus().isEmpty(),
                "A VM cannot be given a GPU.",
                "Leave it out of resources, or run a job.");
        if (notices != null) {
            notices.check();
        }
    }

    private void checkDevices() {
        Checks.require(
                disks != null
                        && !disks.isEmpty()
                        && disks.size() <= MOST_DISKS
                        && disks.stream().allMatch(Objects::nonNull),
                "disks must hold from 1 to " + MOST_DISKS + " disks.",
                "Give at least one, such as {\"image\": \"NAME\"}.");
        disks.forEach(DiskSpec::check);
        Checks.require(
                cards().size() <= MOST_NICS && cards().stream().allMatch(Objects::nonNull),
                "nics must hold at most " + MOST_NICS + " cards.",
                "Give each as {\"network\": \"NAME\"}.");
        cards().forEach(NicSpec::check);
    }

    private void checkGuest() {
        if (cloudInit != null) {
            cloudInit.check();
        }
        if (context != null) {
            Checks.texts("context", context.values());
            context.keySet()
                    .forEach(variable -> Checks.require(
                            variable.matches("[A-Za-z_]\\w*"),
                            "context has a variable named '" + Checks.shortened(variable) + "'.",
                            "Use letters, digits and underscores, and begin with no digit."));
        }
        if (attributes != null) {
            Checks.texts("attributes", attributes.keySet());
            Checks.texts("attributes", attributes.values());
        }
    }

    public Resources needs() {
        return new Resources(requireNonNullElse(cpus, Cpus.ONE), requireNonNullElse(memoryBytes, DEFAULT_MEMORY), 0)
                .plus(resources);
    }

    public List<LeaseUse> leaseUses() {
        return requireNonNullElse(leases, List.of());
    }

    public VmSpec holding(List<LeaseUse> found) {
        return VmSpecBuilder.builder(this).leases(found).build();
    }

    public int processors() {
        return requireNonNullElse(vcpus, needs().cpus().roundedUp());
    }

    public List<NicSpec> cards() {
        return requireNonNullElse(nics, List.of());
    }

    /** Absent when its disks are local to a host. */
    public @Nullable String sharedDatastore() {
        return LOCAL.equals(datastore) ? null : datastore;
    }

    public VmSpec resized(Cpus share, int processors, long memory, List<DiskSpec> grown) {
        return VmSpecBuilder.builder(this)
                .cpus(share)
                .vcpus(processors)
                .memoryBytes(memory)
                .disks(grown)
                .build();
    }

    /** Without what may hold its owner's secrets. */
    public VmSpec bare() {
        return VmSpecBuilder.builder(this)
                .cloudInit(null)
                .context(null)
                .attributes(null)
                .notices(null)
                .build();
    }
}
