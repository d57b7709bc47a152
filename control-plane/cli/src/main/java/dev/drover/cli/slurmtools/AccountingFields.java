package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What sacct can show of a job, and of a step. */
record AccountingFields(@Nullable String memoryUnit) {
    /** Each name with its usual width, which is negative for a column that is flush left. */
    static final List<String> ALL = List.of(
            ("Account%10 AllocCPUS%10 AllocNodes%10 AllocTRES%10 AveCPU%10 AveDiskRead%14 AveDiskWrite%14 AvePages%10 AveRSS%10 AveVMSize%10 Cluster%10 Comment%14 Constraints%19 ConsumedEnergy%14 CPUTime%10 CPUTimeRAW%10 "
                            + "DerivedExitCode%15 Elapsed%10 ElapsedRaw%10 Eligible%19 End%19 ExitCode%8 GID%6 Group%9 JobID%-12 JobIDRaw%-12 JobName%10 MaxDiskRead%12 MaxDiskWrite%12 MaxPages%8 MaxRSS%10 MaxRSSNode%10 MaxRSSTask%10 MaxVMSize%10 NCPUS%10 NNodes%8 NodeList%15 NTasks%8 "
                            + "Partition%10 Priority%10 QOS%10 Reason%22 ReqCPUS%8 ReqMem%10 ReqNodes%8 ReqTRES%10 Reservation%20 Reserved%10 Start%19 State%10 Submit%19 Suspended%10 SystemCPU%10 Timelimit%10 TimelimitRaw%12 TotalCPU%10 UID%6 User%9 UserCPU%10 WCKey%10 WorkDir%20")
                    .split(" "));

    /** A brief list lacks these. */
    static final Set<String> PRIVATE = Set.of("Comment", "WCKey", "WorkDir");

    String of(SlurmJob shown, String field) {
        Document job = shown.job();
        boolean started = job.has("startedAt");
        return switch (field) {
            case "Account" -> shown.account();
            case "Reservation" -> shown.spec().text("reservation");
            case "AllocCPUS", "NCPUS" -> Long.toString(shown.cpus());
            case "AllocNodes" -> Long.toString(started ? shown.nodes() : 0);
            case "AllocTRES" ->
                started
                        ? "billing=" + shown.cpus() + ","
                                + resources(shown.cpus(), shown.gpus(), shown.askedMemory(), shown.nodes())
                        : "";
            case "Cluster" -> "drover";
            case "Comment" -> shown.origin().text("comment");
            case "CPUTime" -> Spelling.length(shown.elapsed() * shown.cpus());
            case "CPUTimeRAW" -> Long.toString(shown.elapsed() * shown.cpus());
            case "DerivedExitCode" ->
                SlurmJob.exitCode(
                        job.list("steps", Document.class).stream()
                                .max(Comparator.comparingLong(step -> step.number("exitCode")))
                                .orElse(Document.empty()),
                        false);
            case "Elapsed" -> Spelling.length(shown.elapsed());
            case "ElapsedRaw" -> Long.toString(shown.elapsed());
            case "Eligible" -> Spelling.time(shown.wasNeverEligible() ? null : job.time("submittedAt"), "Unknown");
            case "End" -> Spelling.time(job.time("finishedAt"), "Unknown");
            case "ExitCode" -> shown.exitCode();
            case "GID" -> UnixAccounts.of(shown.owner()).gid();
            case "Group" -> UnixAccounts.of(shown.owner()).group();
            case "JobID" -> shown.id();
            case "JobIDRaw" -> shown.number();
            case "JobName" -> shown.name();
            case "NNodes", "ReqNodes" -> Long.toString(shown.nodes());
            case "NodeList" -> shown.hosts().isEmpty() ? "None assigned" : shown.hostList();
            case "Partition" -> shown.partition();
            case "Priority" -> Long.toString(shown.priority());
            case "QOS" -> shown.qos();
            case "Reason" -> shown.state() == SlurmState.PENDING ? shown.reason() : "None";
            case "ReqCPUS" -> Long.toString(shown.askedCpus());
            case "ReqMem" -> Spelling.size(shown.askedMemory(), memoryUnit);
            case "ReqTRES" ->
                "billing=" + shown.askedCpus() + ","
                        + resources(shown.askedCpus(), shown.gpus(), shown.askedMemory(), shown.nodes());
            case "Reserved" ->
                Spelling.length(SlurmJob.secondsBetween(
                        job.time("submittedAt"), job.time(started ? "startedAt" : "finishedAt")));
            case "Start" -> Spelling.time(job.time("startedAt"), shown.state().isLive() ? "Unknown" : "None");
            // Slurm's accounts know no such state, and tools would take it for an end.
            case "State" -> (shown.state() == SlurmState.COMPLETING ? SlurmState.RUNNING : shown.state()).name();
            case "Suspended" -> Spelling.length(shown.suspended());
            case "Submit" -> Spelling.time(job.time("submittedAt"), "Unknown");
            case "Timelimit" -> shown.limit(Spelling::length);
            case "TimelimitRaw" -> shown.limit(seconds -> Long.toString((seconds + 59) / 60));
            case "TotalCPU" -> Spelling.cpuTime(job.object("usage").real("cpuSeconds"));
            case "UID" -> UnixAccounts.of(shown.owner()).uid();
            case "User" -> shown.owner();
            case "WCKey" -> shown.origin().text("wckey");
            case "WorkDir" -> shown.spec().text("workDir");
            // Drover does not measure it.
            default -> "";
        };
    }

    String of(SlurmStep shown, String field) {
        Document step = shown.step();
        Document usage = step.object("usage");
        return switch (field) {
            case "Account", "Cluster" -> of(shown.job(), field);
            case "AllocCPUS", "NCPUS", "ReqCPUS" -> step.text("cpus");
            case "AllocNodes", "NNodes", "ReqNodes" -> Long.toString(shown.nodes());
            case "AllocTRES" -> resources(step.number("cpus"), 0, shown.memory(), shown.nodes());
            case "AveCPU" -> step.has("usage") ? Spelling.length((long) shown.cpuSeconds() / step.number("tasks")) : "";
            case "CPUTime" -> Spelling.length(shown.elapsed() * step.number("cpus"));
            case "CPUTimeRAW" -> Long.toString(shown.elapsed() * step.number("cpus"));
            case "Elapsed" -> Spelling.length(shown.elapsed());
            case "ElapsedRaw" -> Long.toString(shown.elapsed());
            case "End" -> Spelling.time(shown.end(), "Unknown");
            case "ExitCode" -> SlurmJob.exitCode(step, shown.state() == SlurmState.FAILED);
            case "JobID", "JobIDRaw" -> of(shown.job(), field) + "." + shown.number();
            case "JobName" -> step.text("name");
            case "MaxRSS" ->
                step.has("usage")
                        ? Spelling.size(usage.number("maxMemoryBytes"), requireNonNullElse(memoryUnit, "K"))
                        : "";
            case "NodeList" -> step.text("hosts");
            case "NTasks" -> step.text("tasks");
            case "Start", "Submit", "Eligible" -> Spelling.time(step.time("startedAt"), "Unknown");
            case "State" -> (shown.state() == SlurmState.COMPLETING ? SlurmState.RUNNING : shown.state()).name();
            case "TotalCPU" -> Spelling.cpuTime(shown.cpuSeconds());
            default -> "";
        };
    }

    private String resources(long cpus, long gpus, long memory, long nodes) {
        return "cpu=" + cpus + (gpus == 0 ? "" : ",gres/gpu=" + gpus)
                + (memory == 0 ? "" : ",mem=" + Spelling.size(memory, memoryUnit)) + ",node=" + nodes;
    }
}
