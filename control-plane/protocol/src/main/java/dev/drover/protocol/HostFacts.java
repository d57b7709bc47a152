package dev.drover.protocol;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.soabase.recordbuilder.core.RecordBuilder;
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
 * @param hypervisorFault set while libvirt does not answer, so that no VM can start and none can be seen. Anyone may read it
 * @param healthFault the message of the site's health check, while that fails. Anyone may read it
 * @param findings what is amiss with the host's setup, for the doctor
 */
@RecordBuilder
public record HostFacts(
        String agentVersion,
        Resources capacity,
        Processors processors,
        @Nullable String accelerator,
        @Nullable String whyNoVms,
        VmSupport vms,
        String tracking,
        List<String> notEnforced,
        PowerSaving power,
        @Nullable String hypervisorFault,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Finding> findings,
        @Nullable JobSupport jobs,
        @Nullable String healthFault) {
    /** The {@code healthFault} of a host that has just started, which has not failed. */
    public static final String NOT_YET_CHECKED = "its first health check has not finished";

    public HostFacts {
        findings = requireNonNullElse(findings, List.of());
    }

    public HostFacts(
            String agentVersion,
            Resources capacity,
            Processors processors,
            @Nullable String accelerator,
            @Nullable String whyNoVms,
            VmSupport vms,
            String tracking,
            List<String> notEnforced,
            PowerSaving power) {
        this(
                agentVersion,
                capacity,
                processors,
                accelerator,
                whyNoVms,
                vms,
                tracking,
                notEnforced,
                power,
                null,
                List.of(),
                null,
                null);
    }

    /** With new measurements of its datastores. */
    public HostFacts measured(VmSupport.Storage storage, @Nullable List<String> abilities) {
        VmSupport measured = new VmSupport(
                vms.leanStart(),
                vms.cpuOvercommit(),
                vms.bridges(),
                vms.datastores(),
                vms.overheadBytes(),
                storage,
                abilities);
        return HostFactsBuilder.builder(this).vms(measured).build();
    }

    public boolean runsVms() {
        return accelerator != null;
    }
}
