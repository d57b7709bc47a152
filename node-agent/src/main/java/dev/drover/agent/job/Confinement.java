package dev.drover.agent.job;

import dev.drover.agent.host.Cgroups;
import dev.drover.agent.host.Cores;
import dev.drover.agent.host.Gpus;
import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.LiveJob;
import dev.drover.agent.work.Programs;
import dev.drover.protocol.Resources;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Chooses a job's cores and GPUs, and adds to its plan what holds it to them. */
public final class Confinement {
    static final String CPUS_VARIABLE = "DROVER_CPUS";
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /**
     * One job's part of the host.
     *
     * @param cpus empty if it has no cores of its own
     * @param denied the devices that it cannot open
     */
    record Share(List<Cores.Cpu> cpus, List<Integer> gpus, List<String> denied, boolean hostHasGpus) {}

    private final JobSettings settings;
    private final Cgroups cgroups;
    private @Nullable Boolean deniesDevices;

    Confinement(JobSettings settings, Cgroups cgroups) {
        this.settings = settings;
        this.cgroups = cgroups;
    }

    /** Throws {@link IllegalStateException} if too few GPUs are free. With too few cores free, the job gets none of its own. */
    Share choose(Resources needs, Collection<LiveJob> others) {
        Set<Integer> busyProcessors = new HashSet<>();
        Set<Integer> busyGpus = new HashSet<>();
        for (LiveJob job : others) {
            busyProcessors.addAll(job.processors);
            busyGpus.addAll(job.gpus);
        }
        long millis = needs.cpus().millis();
        Gpus.Cards cards = settings.gpus().cards();
        List<Integer> gpus = cards.choose(needs, busyGpus);
        List<String> denied = cards.devicesOtherThan(gpus);
        return new Share(
                millis % 1000 == 0 ? settings.cores().choose(millis / 1000, busyProcessors) : List.of(),
                gpus,
                denied.isEmpty() || deniesDevices() ? denied : List.of(),
                cards.offered() > 0);
    }

    /** @param name that of the job's cgroups */
    void add(JobRecord plan, Share share, String name) {
        List<Integer> processors =
                share.cpus().stream().flatMap(cpu -> cpu.processors().stream()).toList();
        processors.forEach(processor -> plan.add("processor", processor));
        share.gpus().forEach(gpu -> plan.add("gpu", gpu));
        share.denied().forEach(device -> plan.add("deniedDevice", device));
        if (!share.denied().isEmpty()) {
            plan.add("deviceCgroup", enter(plan, cgroups.devices().orElseThrow(), name));
        }
        Path parent = cgroups.cpusets().orElse(null);
        if (parent == null || processors.isEmpty()) {
            return;
        }
        Path cpuset = enter(plan, parent, name);
        if (!cgroups.isV2(parent)) {
            // A new v1 cpuset has no processors and no memory, and the supervisor may have had to make the parent
            // again.
            String memory = inherited(parent, "cpuset.mems");
            plan.add("set", inherited(parent, "cpuset.cpus") + " " + parent.resolve("cpuset.cpus"))
                    .add("set", memory + " " + parent.resolve("cpuset.mems"))
                    .add("set", memory + " " + cpuset.resolve("cpuset.mems"));
        }
        plan.add("set", listed(processors) + " " + cpuset.resolve("cpuset.cpus"));
    }

    private static String inherited(Path cgroup, String file) {
        return KernelFiles.read(cgroup.resolveSibling(file)).orElse("").strip();
    }

    private Path enter(JobRecord plan, Path parent, String name) {
        Path cgroup = parent.resolve(name);
        if (!cgroups.isV2(parent) && !plan.all("cgroup1").contains(cgroup.toString())) {
            plan.add("cgroup1", cgroup);
        }
        return cgroup;
    }

    void addVariables(Map<String, String> variables, Share share) {
        String cpus = share.cpus().stream().map(cpu -> listed(cpu.processors())).collect(Collectors.joining(" "));
        variables.compute(CPUS_VARIABLE, (name, stale) -> cpus.isEmpty() ? null : cpus);
        boolean inCpuset = !cpus.isEmpty() && cgroups.cpusets().isPresent();
        MpiVariables.ofBinding(inCpuset, settings.cores().countsHyperthreads()).forEach(variables::putIfAbsent);
        if (share.hostHasGpus()) {
            // CUDA's own order is by speed. This one is nvidia-smi's. Both count only the cards that they can open.
            variables.put("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
            variables.put(
                    "CUDA_VISIBLE_DEVICES",
                    listed(
                            share.denied().isEmpty()
                                    ? share.gpus()
                                    : IntStream.range(0, share.gpus().size())
                                            .boxed()
                                            .toList()));
        }
    }

    static String listed(List<Integer> numbers) {
        return numbers.stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    /** Each limit that this host cannot enforce, with the reason. */
    public List<String> notEnforced() {
        List<String> limits = new ArrayList<>(cgroups.notEnforced());
        if (!settings.cores().cpus().isEmpty() && cgroups.cpusets().isEmpty()) {
            limits.add("own cores: " + cgroups.whyNo("cpuset") + ", so a job can leave them");
        }
        if (!settings.gpus().cards().devicesOtherThan(List.of()).isEmpty() && !deniesDevices()) {
            limits.add("own GPUs: "
                    + (cgroups.devices().isEmpty()
                            ? cgroups.whyNo("devices")
                            : "the agent may not deny devices to a cgroup"));
        }
        return limits;
    }

    /** Only a trial tells, since the kernel, the agent's capabilities and any seccomp filter all have a say. */
    private synchronized boolean deniesDevices() {
        if (deniesDevices == null && cgroups.devices().isPresent()) {
            try {
                List<String> trial = List.of(
                        settings.supervisor().toString(),
                        "devices",
                        cgroups.devices().get().toString());
                deniesDevices = Programs.run(trial, PATIENCE).exitCode() == 0;
            } catch (IOException e) {
                return false;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        return Boolean.TRUE.equals(deniesDevices);
    }
}
