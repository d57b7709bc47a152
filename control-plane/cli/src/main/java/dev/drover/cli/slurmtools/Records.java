package dev.drover.cli.slurmtools;

import dev.drover.cli.terminal.Text;
import dev.drover.protocol.HostList;
import dev.drover.protocol.api.job.ArrayIndices;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** The texts of {@code scontrol show}. Tools look for Slurm's keys, so those that Drover has no use for have Slurm's defaults. */
final class Records {
    private Records() {}

    /** Lines, the first of which names it. */
    static String text(List<String> lines, boolean oneLine) {
        return lines.stream()
                .map(Text::harmless)
                .collect(Collectors.joining(oneLine ? " " : "\n   ", "", oneLine ? "\n" : "\n\n"));
    }

    static List<String> of(SlurmJob job) {
        QueueFields fields = new QueueFields(null);
        UnaryOperator<String> field = name -> fields.of(job, name);
        UnaryOperator<String> time = name -> field.apply(name).replaceFirst("N/A|NONE", "Unknown");
        UnixAccounts.Account account = UnixAccounts.of(job.owner());
        List<String> lines = new ArrayList<>(List.of(
                "JobId=" + job.number()
                        + (job.index() == null ? "" : " ArrayJobId=" + job.array() + " ArrayTaskId=" + job.index())
                        + " JobName=" + job.name(),
                "UserId=" + job.owner() + "(" + account.uid() + ") GroupId=" + account.group() + "(" + account.gid()
                        + ") MCS_label=N/A",
                "Priority=" + job.priority() + " Nice=" + field.apply("nice") + " Account=" + field.apply("account")
                        + " QOS=" + job.qos() + (job.origin().has("wckey") ? " WCKey=" + field.apply("wckey") : ""),
                "JobState=" + job.state() + " Reason=" + job.reason() + " Dependency=" + job.dependency(),
                "Requeue=" + field.apply("requeue") + " Restarts=" + field.apply("restartcnt") + " BatchFlag="
                        + field.apply("batchflag") + " Reboot=0 ExitCode=" + job.exitCode(),
                "RunTime=" + Spelling.length(job.elapsed()) + " TimeLimit=" + job.limit(Spelling::length)
                        + " TimeMin=N/A",
                "SubmitTime=" + time.apply("submittime") + " EligibleTime=" + time.apply("eligibletime"),
                "AccrueTime=" + time.apply("accruetime"),
                "StartTime=" + time.apply("starttime") + " EndTime=" + time.apply("endtime") + " Deadline=N/A",
                "SuspendTime=None SecsPreSuspend=0 LastSchedEval="
                        + time.apply(job.job().has("startedAt") ? "starttime" : "submittime") + " Scheduler=Main",
                "Partition=" + job.partition() + " AllocNode:Sid=" + field.apply("allocnodes") + ":0",
                "ReqNodeList=(null) ExcNodeList=(null)",
                "NodeList=" + job.hostList()));
        if (job.job().has("host")) {
            lines.add("BatchHost=" + field.apply("batchhost"));
        }
        lines.addAll(List.of(
                "NumNodes=" + job.nodes() + " NumCPUs=" + job.cpus() + " NumTasks=" + job.tasks() + " CPUs/Task="
                        + job.cpusPerTask() + " ReqB:S:C:T=0:0:*:*",
                "TRES=" + job.resources(),
                "Socks/Node=* NtasksPerN:B:S:C=" + job.origin().number("tasksPerNode") + ":0:*:* CoreSpec=*",
                "MinCPUsNode=" + field.apply("mincpus")
                        + (job.origin().has("memoryPerCpuBytes") ? " MinMemoryCPU=" : " MinMemoryNode=")
                        + field.apply("minmemory") + " MinTmpDiskNode=0",
                "Features=(null) DelayBoot=00:00:00",
                "OverSubscribe=" + field.apply("oversubscribe") + " Contiguous=0 Licenses=" + field.apply("licenses")
                        + " Network=(null)",
                "Command=" + field.apply("command"),
                "WorkDir=" + field.apply("workdir")));
        if (job.spec().has("reservation")) {
            lines.add("Reservation=" + field.apply("reservation"));
        }
        if (job.origin().has("comment")) {
            lines.add("Comment=" + field.apply("comment") + " ");
        }
        if (!job.isAllocation()) {
            lines.addAll(List.of("StdErr=" + job.stderr(), "StdIn=" + job.stdin(), "StdOut=" + job.stdout()));
        }
        lines.addAll(List.of("Power=", job.gpus() == 0 ? "" : "TresPerNode=" + field.apply("gres")));
        return lines;
    }

    static List<String> of(Partition partition) {
        LongFunction<String> mebibytes = bytes -> Long.toString(bytes >> 20);
        long cpus = partition.total("cpus");
        return List.of(
                "PartitionName=" + partition.name(),
                "AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL",
                "AllocNodes=ALL Default=" + (partition.isDefault() ? "YES" : "NO") + " QoS=N/A",
                "DefaultTime=" + partition.size("defaults", "walltimeSeconds", Spelling::length, "NONE")
                        + " DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO",
                "MaxNodes=" + partition.size("limits", "nodes", Long::toString, "UNLIMITED") + " MaxTime="
                        + partition.size("limits", "walltimeSeconds", Spelling::length, "UNLIMITED")
                        + " MinNodes=0 LLN=NO MaxCPUsPerNode="
                        + partition.size("limits", "cpus", Long::toString, "UNLIMITED"),
                "Nodes="
                        + Spelling.orNull(HostList.compress(
                                partition.nodes().stream().map(SlurmNode::name).toList())),
                "PriorityJobFactor=1 PriorityTier=" + (1 + partition.spec().number("priority"))
                        + " RootOnly=NO ReqResv=NO OverSubscribe=NO",
                "OverTimeLimit=NONE PreemptMode=" + partition.preemption(),
                "State=UP TotalCPUs=" + cpus + " TotalNodes="
                        + partition.nodes().size() + " SelectTypeParameters=NONE",
                "JobDefaults=(null)",
                "DefMemPerNode=" + partition.size("defaults", "memoryBytes", mebibytes, "UNLIMITED") + " MaxMemPerNode="
                        + partition.size("limits", "memoryBytes", mebibytes, "UNLIMITED"),
                "TRES=cpu=" + cpus + ",mem=" + memory(partition.total("memoryBytes")) + ",node="
                        + partition.nodes().size() + ",billing=" + cpus + gpus(partition.total("gpus")));
    }

    static List<String> of(SlurmNode node, List<Partition> partitions) {
        long cpus = node.total("cpus");
        String state =
                node.state() == SlurmNode.State.DOWN ? "DOWN" : node.load().name();
        List<String> lines = new ArrayList<>(List.of(
                "NodeName=" + node.name() + " Arch=x86_64 CoresPerSocket=1 ",
                "CPUAlloc=" + node.used("cpus") + " CPUEfctv=" + cpus + " CPUTot=" + cpus + " CPULoad="
                        + node.cpuLoad(),
                "AvailableFeatures=" + node.features(),
                "ActiveFeatures=" + node.features(),
                "Gres=" + node.gres("capacity"),
                "NodeAddr=" + node.name() + " NodeHostName=" + node.name() + " Version=" + SlurmCommands.VERSION,
                "OS=Linux ",
                "RealMemory=" + (node.total("memoryBytes") >> 20) + " AllocMem=" + (node.used("memoryBytes") >> 20)
                        + " FreeMem=N/A Sockets=" + cpus + " Boards=1",
                "State=" + state + (node.isClosed() ? "+DRAIN" : "")
                        + (node.mark().equals("*")
                                ? "+NOT_RESPONDING"
                                : node.mark().equals("~") ? "+POWERED_DOWN" : "")
                        + " ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A",
                "Partitions="
                        + partitions.stream()
                                .filter(partition -> partition.nodes().stream()
                                        .anyMatch(other -> other.name().equals(node.name())))
                                .map(Partition::name)
                                .collect(Collectors.joining(","))
                        + " ",
                "BootTime=None SlurmdStartTime=None",
                "LastBusyTime=Unknown",
                "CfgTRES=cpu=" + cpus + ",mem=" + memory(node.total("memoryBytes")) + ",billing=" + cpus
                        + gpus(node.total("gpus")),
                "AllocTRES="
                        + (node.used("cpus") == 0
                                ? ""
                                : "cpu=" + node.used("cpus")
                                        + (node.used("memoryBytes") == 0
                                                ? ""
                                                : ",mem=" + memory(node.used("memoryBytes")))
                                        + gpus(node.used("gpus"))),
                "CapWatts=n/a",
                "CurrentWatts=0 AveWatts=0",
                "ExtSensorsJoules=n/s ExtSensorsWatts=0 ExtSensorsTemp=n/s"));
        if (!node.isUsable()) {
            lines.add("Reason=" + node.reason());
        }
        return lines;
    }

    private static String memory(long bytes) {
        return Spelling.size(bytes >> 20 << 20, null);
    }

    private static String gpus(long count) {
        return count == 0 ? "" : ",gres/gpu=" + count;
    }

    static String config() {
        return "Configuration data as of " + Spelling.time(Instant.now(), "") + "\n"
                + """
            AccountingStorageType   = accounting_storage/slurmdbd
            AcctGatherNodeFreq      = 0 sec
            ClusterName             = drover
            DefMemPerNode           = UNLIMITED
            KillWait                = 10 sec
            MaxArraySize            = %d
            MaxMemPerNode           = UNLIMITED
            MinJobAge               = %d sec
            MpiDefault              = pmix
            SchedulerTimeSlice      = 1 sec
            SchedulerType           = sched/backfill
            SelectType              = select/cons_tres
            SelectTypeParameters    = CR_CPU_MEMORY
            SLURM_VERSION           = %s
            """.formatted(ArrayIndices.MOST_MEMBERS + 1, SlurmJob.KEPT_SECONDS, SlurmCommands.VERSION);
    }
}
