package dev.drover.protocol.api.host;

import dev.drover.protocol.JobSupport;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A host, with its {@link dev.drover.protocol.HostFacts}, its ledger's totals and its latest load. Loads are in CPUs.
 *
 * @param declaredOff an operator or the fence command has said that it has no power, and its agent has not connected since
 * @param policy the target of the policy that is in force
 * @param ownerPresent that policy keeps it from taking work
 * @param slowLink its last heartbeat took over a quarter of a second to be answered
 * @param clockSkewMillis how far its clock is ahead of the server's. Only the times that it stamps depend on it
 * @param failing what it is not given for a while, {@code job} or {@code vm}, because those keep failing to launch or its health check fails
 * @param hypervisorFault set while its libvirt does not answer: it is given no VMs, and the states of those on it may be out of date
 * @param reconnects how often its agent has connected after the first time
 * @param setAside work that was started after the backup from which the cluster was restored. It is left running, and
 *     is not in {@code allocated}
 */
public record HostView(
        String name,
        HostState state,
        boolean draining,
        boolean declaredOff,
        @Nullable String reason,
        @Nullable String note,
        Map<String, String> labels,
        @Nullable String policy,
        boolean ownerPresent,
        List<String> failing,
        PowerSaving power,
        Resources capacity,
        Resources allocated,
        List<Workload> setAside,
        Processors processors,
        boolean runsVms,
        @Nullable String accelerator,
        @Nullable String whyNoVms,
        @Nullable JobSupport jobSupport,
        @Nullable String hypervisorFault,
        VmSupport vmSupport,
        String tracking,
        List<String> notEnforced,
        String agentVersion,
        @Nullable Double ownerLoad,
        @Nullable Double ownerLoadOneMinute,
        @Nullable Double totalLoad,
        @Nullable Double droverLoad,
        @Nullable Long keyboardIdleSeconds,
        @Nullable Double linkRttMillis,
        boolean slowLink,
        long reconnects,
        @Nullable Long clockSkewMillis,
        Instant observedAt) {}
