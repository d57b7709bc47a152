package dev.drover.it.scale;

import dev.drover.protocol.CountedProcess;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Json;
import dev.drover.protocol.Load;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Usage;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobReport;
import dev.drover.protocol.agent.Report.VmReport;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A host's faked hardware. All starts at once. A VM runs for ever, a job with a GPU until the fleet ends it, and any other job ends at once. */
final class Machine {
    static final int CPUS_FOR_JOBS = 8;
    private final Fleet fleet;
    private final Consumer<Report> link;
    private final Map<Attempt, Report> held = new LinkedHashMap<>();
    private final Map<Integer, Long> lastClaims = new HashMap<>();
    private final Set<Attempt> brief = new HashSet<>();
    private byte @Nullable [] sample;

    Machine(Fleet fleet, Consumer<Report> link) {
        this.fleet = fleet;
        this.link = link;
    }

    static HostFacts facts(int vms) {
        int cpus = vms + CPUS_FOR_JOBS;
        return new HostFacts(
                "simulated",
                new Resources(new Cpus(cpus * 1000L), cpus * (4L << 30), 1),
                new Processors(cpus, cpus),
                "kvm",
                null,
                VmSupport.PLAIN,
                "cgroup-v2",
                List.of(),
                PowerSaving.NONE);
    }

    void obey(Order order) {
        Attempt attempt = order.attempt();
        Report known = held.get(attempt);
        if (order instanceof Order.Forget) {
            if (known != null && known.hasEnded()) {
                held.remove(attempt);
                if (brief.remove(attempt)) {
                    fleet.briefJobsDone.incrementAndGet();
                }
            }
        } else if (known != null && order instanceof Order.Stop && !known.hasEnded()) {
            end(attempt, true);
        } else if (known != null) {
            link.accept(known);
        } else if (attempt.claim() <= lastClaims.getOrDefault(attempt.slot(), 0L)) {
            link.accept(lost(attempt));
        } else {
            lastClaims.put(attempt.slot(), attempt.claim());
            start(order);
        }
    }

    private void start(Order order) {
        Attempt attempt = order.attempt();
        Instant now = Instant.now();
        if (order instanceof Order.StartVm) {
            fleet.vmsOrdered.incrementAndGet();
            hold(new VmReport(attempt, now, null, null, null, null, null));
            hold(new VmReport(attempt, now, now, null, null, null, null));
            hold(new VmReport(attempt, now, now, null, null, now, null));
        } else if (order instanceof Order.StartJob job) {
            hold(new JobReport(attempt, now, null));
            if (job.spec().needs().gpus() == 0) {
                brief.add(attempt);
                end(attempt, false);
            } else {
                fleet.longJobStarted(() -> end(attempt, false));
            }
        } else {
            hold(lost(attempt));
        }
    }

    private void end(Attempt attempt, boolean stopped) {
        Instant now = Instant.now();
        if (held.get(attempt) instanceof JobReport job && !job.hasEnded()) {
            hold(new JobReport(
                    attempt,
                    job.startedAt(),
                    new Report.JobEnd(now, stopped ? 143 : 0, null, null, new Usage(0.001, 1 << 20), stopped, null)));
        } else if (held.get(attempt) instanceof VmReport vm) {
            hold(new VmReport(
                    attempt,
                    vm.cloneStartedAt(),
                    vm.cloneFinishedAt(),
                    null,
                    null,
                    vm.startedAt(),
                    Report.VmEnd.of(now, false, "stopped")));
        }
    }

    private static Report lost(Attempt attempt) {
        String why = "the host does not know it";
        return attempt.workload().kind() == Workload.Kind.JOB
                ? new JobReport(attempt, null, Report.JobEnd.lost(Instant.now(), why))
                : new VmReport(attempt, null, null, null, null, null, Report.VmEnd.of(Instant.now(), true, why));
    }

    private void hold(Report report) {
        held.put(report.attempt(), report);
        sample = null;
        link.accept(report);
    }

    List<Report> reports() {
        return List.copyOf(held.values());
    }

    /** As a frame, which is made again only when the work has changed. Each slot has one process. */
    byte[] sample() {
        if (sample == null) {
            Load load = new Load(0.731, 0.684);
            List<LoadSample.SlotUse> slots = held.values().stream()
                    .filter(report -> !report.hasEnded())
                    .map(report -> new LoadSample.SlotUse(
                            report.attempt(),
                            load,
                            1234.56,
                            500 << 20,
                            512 << 20,
                            1,
                            List.of(new CountedProcess(
                                    10_000L + report.attempt().slot(), "simulated", "S", 1234.56, 500 << 20)),
                            null))
                    .toList();
            sample = Frames.of(Json.write(new LoadSample(
                    new Load(load.now() * slots.size(), load.oneMinute() * slots.size()),
                    Load.NONE,
                    Load.NONE,
                    86_400,
                    720,
                    3,
                    slots)));
        }
        return sample;
    }
}
