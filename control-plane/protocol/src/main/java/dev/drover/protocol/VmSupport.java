package dev.drover.protocol;

import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a host offers to VMs.
 *
 * @param cpuOvercommit a VM draws its CPUs divided by this from the host's ledger; a job draws all of its own
 * @param datastores the shared ones that it can reach: for each name, the id that the directory is marked with
 * @param overheadBytes what each VM's QEMU draws from the host's memory, beyond the guest's own
 * @param abilities in the words of {@link Abilities}; absent until its libvirtd has been asked */
public record VmSupport(
        boolean leanStart,
        double cpuOvercommit,
        List<String> bridges,
        NavigableMap<String, String> datastores,
        @Nullable Long overheadBytes,
        @Nullable Storage storage,
        @Nullable List<String> abilities) {
    public static final VmSupport PLAIN = new VmSupport(false, 1, List.of(), new TreeMap<>());

    /** A host's datastores.
     *
     * @param overcommit VMs' disks may add up to this many times a datastore's size
     * @param space by the datastore's name, {@code local} included
     * @param localDiskBytes what the disks in {@code local} may grow to, by their VM's id, and under {@code volumes} all of those */
    public record Storage(
            double overcommit, NavigableMap<String, Space> space, NavigableMap<String, Long> localDiskBytes) {
        /** What the disks in a datastore may add up to; no limit for one that has not been measured. */
        public long mostPromised(String datastore) {
            Space known = space.get(datastore);
            return known == null ? Long.MAX_VALUE : (long) (known.sizeBytes() * overcommit);
        }
    }

    /** Each is good to a hundredth of the size. */
    public record Space(long sizeBytes, long freeBytes) {}

    public VmSupport {
        datastores = Collections.unmodifiableNavigableMap(datastores);
    }

    public VmSupport(
            boolean leanStart, double cpuOvercommit, List<String> bridges, NavigableMap<String, String> datastores) {
        this(leanStart, cpuOvercommit, bridges, datastores, null, null, null);
    }

    public boolean canDo(List<String> needs) {
        return needs.isEmpty() || (abilities != null && abilities.containsAll(needs));
    }
}
