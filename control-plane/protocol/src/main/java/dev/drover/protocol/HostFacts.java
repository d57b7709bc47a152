package dev.drover.protocol;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an agent found on its host.
 *
 * @param accelerator {@code kvm} or {@code tcg}; absent when the host runs no VMs
 * @param whyNoVms the cause and the remedy, when the host runs no VMs
 * @param tracking how jobs' processes are followed: {@code cgroup-v2}, {@code cgroup-hybrid}, {@code cgroup-v1} or
 *     {@code proc}
 * @param notEnforced each limit that this host cannot enforce, with the reason
 */
public record HostFacts(
        String agentVersion,
        Resources capacity,
        Processors processors,
        @Nullable String accelerator,
        @Nullable String whyNoVms,
        VmSupport vms,
        String tracking,
        List<String> notEnforced,
        PowerSaving power) {

    public boolean runsVms() {
        return accelerator != null;
    }
}
