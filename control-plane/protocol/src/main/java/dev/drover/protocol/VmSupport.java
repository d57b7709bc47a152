package dev.drover.protocol;

import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * What a host offers to VMs.
 *
 * @param cpuOvercommit a VM draws its CPUs divided by this from the host's ledger; a job draws all of its own
 * @param datastores the shared ones that it can reach: for each name, the id that the directory is marked with
 */
public record VmSupport(
        boolean leanStart, double cpuOvercommit, List<String> bridges, NavigableMap<String, String> datastores) {
    public static final VmSupport PLAIN = new VmSupport(false, 1, List.of(), new TreeMap<>());

    public VmSupport {
        datastores = Collections.unmodifiableNavigableMap(datastores);
    }
}
