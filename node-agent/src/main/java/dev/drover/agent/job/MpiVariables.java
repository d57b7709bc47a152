package dev.drover.agent.job;

import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** What has a plain {@code mpirun} start its ranks in the job's slots, and nowhere else. */
final class MpiVariables {
    private static final Map<String, String> UNBOUND =
            Map.of("OMPI_MCA_hwloc_base_binding_policy", "none", "PRTE_MCA_hwloc_default_binding_policy", "none");

    private MpiVariables() {}

    /** With another system's variables about, an MPI would look for that system's daemons. */
    static Map<String, String> ofNoOtherSystem(long ranks) {
        return Map.of(
                "OMPI_MCA_ras",
                "^slurm,tm",
                "OMPI_MCA_plm",
                "^slurm,tm",
                "OMPI_MCA_orte_set_default_slots",
                Long.toString(ranks),
                "PRTE_MCA_ras",
                "^slurm,pbs",
                "PRTE_MCA_plm",
                "^slurm,tm",
                "HYDRA_RMK",
                "user");
    }

    /** Open MPI binds ranks to the first cores of its cpuset, whatever its affinity. Without one, all jobs would share those. */
    static Map<String, String> ofBinding(boolean inCpuset, boolean cpusAreHyperthreads) {
        if (!inCpuset) {
            return UNBOUND;
        }
        // Or it would find room for only one rank on each core.
        return cpusAreHyperthreads
                ? Map.of(
                        "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus",
                        "1",
                        "PRTE_MCA_prte_set_default_slots",
                        "hwthreads",
                        "PRTE_MCA_rmaps_default_mapping_policy",
                        ":hwtcpus")
                : Map.of();
    }

    static Map<String, String> of(Path nodeFile, Path launcher) {
        String hosts = nodeFile.toString();
        String rsh = launcher.toString();
        // One policy holds for all hosts, and another may have given the job no cores of its own.
        Map<String, String> variables = new TreeMap<>(UNBOUND);
        variables.put("DROVER_RSH", rsh);
        variables.put("DROVER_JAVA_HOME", System.getProperty("java.home"));
        // Open MPI 4. With no tree its daemons detach, so a running program needs neither a launcher nor the servers.
        variables.put("OMPI_MCA_orte_default_hostfile", hosts);
        variables.put("OMPI_MCA_plm_rsh_agent", rsh);
        variables.put("OMPI_MCA_plm_rsh_no_tree_spawn", "1");
        variables.put("OMPI_MCA_orte_keep_fqdn_hostnames", "1");

        // Open MPI 5.
        variables.put("PRTE_MCA_prte_default_hostfile", hosts);
        variables.put("PRTE_MCA_plm_ssh_agent", rsh);
        variables.put("PRTE_MCA_plm_ssh_no_tree_spawn", "1");
        variables.put("PRTE_MCA_prte_keep_fqdn_hostnames", "1");

        // MPICH.
        variables.put("HYDRA_HOST_FILE", hosts);
        variables.put("HYDRA_LAUNCHER", "rsh");
        variables.put("HYDRA_LAUNCHER_EXEC", rsh);
        return variables;
    }
}
