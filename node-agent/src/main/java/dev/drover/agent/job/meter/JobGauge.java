package dev.drover.agent.job.meter;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.host.Counters;
import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.load.Meter;
import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.ProcessTreeCpu;
import dev.drover.agent.load.Processes;
import dev.drover.protocol.Usage;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads one job's use: from the cgroups that it was started in, else from its supervisor's descendants. */
final class JobGauge {
    /** A cgroup has the totals, so no more need be read than to find the busiest among many. */
    private static final int MOST_MEMBERS_READ = 1024;

    /**
     * How far the attempt has come. A hook's time is Drover's own, and reaches the supervisor mixed with the job's.
     *
     * @param reapedSeconds the job's part of what the supervisor has reaped, known once the job is over
     */
    private record Stage(boolean started, boolean inHook, double prologueSeconds, double reapedSeconds) {}

    private final JobStore store;
    private final Attempt attempt;
    private final List<Path> counters;
    private final @Nullable Path members;

    private volatile ProcessStat.@Nullable Id supervisor;
    private volatile @Nullable Long stuck;
    private volatile Stage stage = new Stage(false, false, 0, 0);
    private ProcessTreeCpu family = ProcessTreeCpu.EMPTY;
    private long maxMemoryBytes;
    private double seconds;
    private double supervisorSeconds;

    JobGauge(JobStore store, JobRecord record) {
        this.store = store;
        attempt = record.attempt();
        counters = record.all("count").stream().map(Path::of).toList();
        members = counters.stream()
                .filter(file -> file.endsWith("cpu.stat") || file.endsWith("cpuacct.usage"))
                .map(file -> file.resolveSibling("cgroup.procs"))
                .findFirst()
                .orElse(null);
    }

    void follow(JobRecord record) {
        // One that took over from a killed supervisor is the later.
        for (String noted : record.all("supervisor")) {
            String[] id = noted.split(" ", 2);
            supervisor = new ProcessStat.Id(Long.parseLong(id[0]), Long.parseLong(id[1]));
        }
        record.all("stuck").forEach(pid -> stuck = Long.valueOf(pid));
        boolean takenOver = record.all("supervisor").size() > 1;
        stage = new Stage(
                record.has("started"),
                record.inHook(),
                record.prologueSeconds(),
                takenOver ? 0 : record.counters().reapedSeconds());
    }

    /** Empty until the job has started. */
    Optional<Meter.Use> read(Processes processes) {
        Stage now = stage;
        Optional<ProcessStat> parent = Optional.ofNullable(supervisor).flatMap(processes::find);
        if (now.inHook() && parent.isPresent()) {
            double all = processes.tree(parent.get(), any -> true).stream()
                    .mapToDouble(ProcessStat::secondsWithReaped)
                    .sum();
            raise(0, all - now.reapedSeconds());
        }
        return now.started() ? Optional.of(use(now, parent, processes)) : Optional.empty();
    }

    private Meter.Use use(Stage now, Optional<ProcessStat> parent, Processes processes) {
        Counters counted = Counters.read(counters);
        Usage usage = requireNonNullElse(counted.usage(), new Usage(0, 0));
        List<ProcessStat> found;
        int count;
        if (members == null) {
            found = now.inHook() ? List.of() : descendants(parent, processes);
            count = found.size();
        } else {
            List<Long> pids = KernelFiles.pids(members);
            found = pids.stream()
                    .limit(MOST_MEMBERS_READ)
                    .flatMap(pid -> processes.find(pid).stream())
                    .toList();
            count = pids.size();
        }
        raise(
                Math.max(usage.cpuSeconds(), family.seconds() - now.prologueSeconds()),
                parent.map(ProcessStat::ownSeconds).orElse(0.0) + now.prologueSeconds());
        if (found.isEmpty()) {
            countRecord();
        }
        long memory = counted.memoryBytes() > 0
                ? counted.memoryBytes()
                : found.stream().mapToLong(ProcessStat::memoryBytes).sum();
        maxMemoryBytes = Math.max(maxMemoryBytes, Math.max(memory, usage.maxMemoryBytes()));
        return new Meter.Use(attempt, seconds(), memory, maxMemoryBytes, count, found, unkillable(found));
    }

    private List<ProcessStat> descendants(Optional<ProcessStat> parent, Processes processes) {
        List<ProcessStat> all = family.complete(
                parent.map(root -> processes.tree(root, any -> true)).orElse(List.of()), processes);
        Predicate<ProcessStat> isSupervisor = process -> process.id().equals(supervisor);
        family = family.next(all, isSupervisor);
        return all.stream().filter(isSupervisor.negate()).toList();
    }

    /** The one that the supervisor named, or any that has outlasted even that. */
    private @Nullable ProcessStat unkillable(List<ProcessStat> found) {
        Long named = stuck;
        return named == null
                ? null
                : found.stream()
                        .max(Comparator.comparing(process -> process.pid() == named))
                        .orElse(null);
    }

    /** The job has just ended, and its cgroups may be gone. The supervisor notes their counters before it removes them. */
    private void countRecord() {
        try {
            count(store.read(JobStore.name(attempt)));
        } catch (IOException alreadySettled) {
            // Its end was counted before its record was put away.
        }
    }

    void count(JobRecord record) {
        Usage usage = record.counters().usage();
        raise(usage == null ? 0 : usage.cpuSeconds(), record.supervisorSeconds());
    }

    private synchronized void raise(double job, double itsSupervisor) {
        seconds = Math.max(seconds, job);
        supervisorSeconds = Math.max(supervisorSeconds, itsSupervisor);
    }

    synchronized double seconds() {
        return seconds;
    }

    synchronized double supervisorSeconds() {
        return supervisorSeconds;
    }
}
