package dev.drover.cli.template;

import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import org.jspecify.annotations.Nullable;

/** What OpenNebula's names for a host's attributes are as ClassAd expressions. */
final class HostAttributes {
    private HostAttributes() {}

    /** Absent for a name that is looked for among the labels. CPU is 100 for a core, and memory is in KiB. */
    static @Nullable String builtIn(String name, Attribute user) {
        return switch (name) {
            case "NAME", "HOSTNAME" -> "TARGET.Machine";
            case "HYPERVISOR" -> "\"kvm\"";
            case "ARCH" -> "\"x86_64\"";
            case "RUNNING_VMS" -> "TARGET.RunningVms";
            case "FREE_CPU", "FREECPU" -> cpu("TARGET.Cpus");
            case "MAX_CPU", "TOTAL_CPU", "TOTALCPU" -> cpu("TARGET.TotalCpus");
            case "CPU_USAGE", "USED_CPU", "USEDCPU" -> cpu("(TARGET.TotalCpus - TARGET.Cpus)");
            case "FREE_MEM", "FREE_MEMORY", "FREEMEMORY" -> "(TARGET.Memory * 1024)";
            case "MAX_MEM", "TOTAL_MEM", "TOTALMEMORY" -> "(TARGET.TotalMemory * 1024)";
            case "MEM_USAGE", "USED_MEM", "USED_MEMORY", "USEDMEMORY" ->
                "((TARGET.TotalMemory - TARGET.Memory) * 1024)";
            case "CURRENT_VMS" ->
                throw user.refused(
                        "uses CURRENT_VMS, but an expression cannot see which VMs a host has.",
                        "Keep VMs apart with --anti-affinity GROUP, or name the host.");
            case "FREE_DISK", "USED_DISK", "MAX_DISK", "DISK_USAGE", "NETRX", "NETTX", "STATE" ->
                throw user.refused("uses " + name + ", which Drover does not know of a host.", "Leave it out.");
            default -> null;
        };
    }

    static String label(String name, Attribute user, Warnings warnings) {
        String shown = Checks.shortened(name);
        warnings.add(
                user,
                "reads " + shown + " from the hosts' labels. Set it with 'drover host label HOST " + shown
                        + "=VALUE'.");
        return "TARGET." + (name.matches("TRUE|FALSE|UNDEFINED|ERROR|IS|ISNT") ? "'" + name + "'" : name);
    }

    /** Rounded, since 0.07 * 100 is not quite 7. */
    private static String cpu(String cores) {
        return "round(" + cores + " * 100)";
    }
}
