package dev.drover.protocol.api.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Notices;
import dev.drover.protocol.api.lockspace.LeaseUse;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
 * @param hardware absent for a VM that release 0.1.0 made, which keeps the devices that it had
 * @param cdroms its CD drives. It gets an empty one by default
 * @param protect it cannot be deleted or reverted, nor lose a disk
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
        @Nullable Notices notices,
        @Nullable HardwareSpec hardware,
        @Nullable List<CdromSpec> cdroms,
        @Nullable List<ContextFile> contextFiles,
        @Nullable Boolean protect) {

    public static final String LOCAL = "local";

    /** Its spec is in each of its orders, and in every list. */
    public static final int MOST_BYTES = 256 << 10;

    private static final long MIB = 1 << 20;
    private static final long DEFAULT_MEMORY = 512 * MIB;
    public static final int MOST_DISKS = 16;
    public static final int MOST_CDROMS = 2;
    private static final int MOST_VCPUS = 255;
    private static final int MOST_NICS = 8;
    private static final int MOST_FILES = 32;

    /**
     * A NoCloud seed, which also carries the addresses of the VM's cards.
     *
     * @param hostname by default it is made from the VM's name, or its id
     * @param instanceId cloud-init repeats its first boot's work when this changes. By default it is made from the VM's id
     */
    public record CloudInitSpec(
            @Nullable String hostname,
            @Nullable List<String> sshKeys,
            @Nullable String userData,
            @Nullable String instanceId) {
        void check() {
            Checks.optionalLabel("cloudInit.instanceId", instanceId);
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
        Checks.range("vcpus", processors(), 1, MOST_VCPUS);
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
                .nics(cards().stream().map(NicSpec::checked).toList())
                .hardware(hardware == null ? null : hardware.checked())
                .build();
    }

    /** With what every VM gets that is made now. */
    public VmSpec asNew() {
        return VmSpecBuilder.builder(this)
                .hardware(requireNonNullElse(hardware, HardwareSpec.UNSTATED).checked())
                .cdroms(requireNonNullElse(cdroms, List.of(CdromSpec.EMPTY)))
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
        disks.forEach(DiskSpec::checked);
        Checks.require(
                numberedDisks().size() == disks.size() && numberedDisks().get(0) != null,
                "Two disks have one number, or none has the number 0.",
                "Leave the numbers out.");
        Checks.require(
                volumes().distinct().count() == volumes().count(), "One volume is given twice.", "Give it once.");
        Checks.require(
                drives().size() <= MOST_CDROMS && drives().stream().allMatch(Objects::nonNull),
                "cdroms must hold at most " + MOST_CDROMS + " drives.",
                "Give each as {\"image\": \"NAME\"}, or {} for an empty one.");
        drives().forEach(CdromSpec::checked);
        Checks.require(
                hardware == null
                        || !hardware.checked().isSata()
                        || disks.stream().noneMatch(DiskSpec::readOnly),
                "A SATA disk cannot be read-only.",
                "Choose another bus.");
        Checks.require(
                cards().size() <= MOST_NICS && cards().stream().allMatch(Objects::nonNull),
                "nics must hold at most " + MOST_NICS + " cards.",
                "Give each as {\"network\": \"NAME\"}.");
    }

    private void checkGuest() {
        Checks.require(
                files().size() <= MOST_FILES
                        && files().stream().allMatch(Objects::nonNull)
                        && (files().isEmpty() || context != null),
                "contextFiles must hold at most " + MOST_FILES + " files, and needs a context.",
                "Give each as {\"name\": \"NAME\", \"image\": \"NAME\"}.");
        files().forEach(ContextFile::check);
        Checks.require(
                files().stream().map(ContextFile::name).distinct().count() == files().size(),
                "Two of contextFiles have one name.",
                "Rename one.");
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

    /** Its vCPUs follow its CPUs to the new share, unless they were chosen apart. */
    public int processorsWith(Cpus share) {
        return processors() == needs().cpus().roundedUp() ? Math.min(share.roundedUp(), MOST_VCPUS) : processors();
    }

    public List<NicSpec> cards() {
        return requireNonNullElse(nics, List.of());
    }

    /** By their numbers, which each of these has. */
    public SortedMap<Integer, DiskSpec> numberedDisks() {
        SortedMap<Integer, DiskSpec> numbered = new TreeMap<>();
        for (int place = 0; place < disks.size(); place++) {
            int number = requireNonNullElse(disks.get(place).number(), place);
            numbered.put(number, disks.get(place).numbered(number));
        }
        return numbered;
    }

    /** In the list, of a disk that it has. */
    public int placeOfDisk(int number) {
        return IntStream.range(0, disks.size())
                .filter(place -> requireNonNullElse(disks.get(place).number(), place) == number)
                .findFirst()
                .orElseThrow();
    }

    public Stream<String> volumes() {
        return disks.stream().map(DiskSpec::volume).filter(Objects::nonNull);
    }

    public List<CdromSpec> drives() {
        return requireNonNullElse(cdroms, List.of());
    }

    public List<ContextFile> files() {
        return requireNonNullElse(contextFiles, List.of());
    }

    public boolean isProtected() {
        return Boolean.TRUE.equals(protect);
    }

    /** The names of all that it is made from, each once. */
    public List<String> imageNames() {
        return Stream.of(
                        disks.stream().map(DiskSpec::image),
                        drives().stream().map(CdromSpec::image),
                        files().stream().map(ContextFile::image),
                        Stream.ofNullable(hardware)
                                .flatMap(given -> Stream.of(given.firmwareVariables(), given.tpmState())))
                .flatMap(names -> names)
                .filter(Objects::nonNull)
                .distinct()
                .sorted()
                .toList();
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
                .contextFiles(null)
                .disks(disks.stream()
                        .map(disk -> DiskSpecBuilder.builder(disk).volume(null).build())
                        .toList())
                .nics(cards().stream().map(card -> card.behind(List.of())).toList())
                .cdroms(null)
                .hardware(null)
                .protect(null)
                .build();
    }
}
