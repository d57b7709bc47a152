package dev.drover.agent.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where this agent makes its jobs' cgroups, on a v2, a hybrid or a v1 host, and which limits they can enforce. */
public final class Cgroups {
    /** No cgroups at all: jobs are tracked through /proc. */
    public static final Cgroups NONE = new Cgroups(null, Map.of());

    /** The same, by the operator's choice. */
    public static final Cgroups OFF = new Cgroups(null, Map.of());

    private static final Logger LOG = LoggerFactory.getLogger(Cgroups.class);
    private static final List<String> LIMITING = List.of("memory", "cpu", "pids");
    private static final List<String> DELEGATED = List.of("memory", "cpu", "pids", "cpuset");
    private static final List<String> LEGACY =
            List.of("memory", "cpu", "pids", "cpuset", "cpuacct", "freezer", "devices");
    /** Only a job that has cores of its own, or is kept from a device, needs a v1 cgroup of these. */
    private static final List<String> CONFINING = List.of("cpuset", "devices");

    private static final String AGENT_LEAF = "drover-agent";

    private final @Nullable Path unified;
    private final Map<String, Path> byController;
    private final boolean limitsSwap;

    Cgroups(@Nullable Path unified, Map<String, Path> byController) {
        this.unified = unified;
        this.byController = byController;
        Path memory = byController.get("memory");
        limitsSwap = memory != null
                && Files.exists(
                        memory.resolve(memory.equals(unified) ? "memory.swap.max" : "memory.memsw.limit_in_bytes"));
    }

    /** Makes what it has the right to, beneath the agent's own cgroups, under a name that only this directory has. */
    public static Cgroups open(Path stateDirectory) throws IOException {
        String name = "drover-"
                + UUID.nameUUIDFromBytes(stateDirectory.toRealPath().toString().getBytes(UTF_8))
                        .toString()
                        .substring(0, 13);
        Path memberships = Path.of("/proc/self/cgroup");
        if (!Files.exists(memberships)) {
            return NONE;
        }
        String mounts = new String(Files.readAllBytes(Path.of("/proc/self/mountinfo")), UTF_8);
        return open(OwnCgroups.parse(Files.readString(memberships), mounts), name);
    }

    static Cgroups open(OwnCgroups own, String name) {
        Map<String, Path> byController = new TreeMap<>();
        Path unified = null;
        Path base = own.unified();
        if (base != null) {
            base = base.endsWith(AGENT_LEAF) ? requireNonNull(base.getParent()) : base;
            if (Files.isWritable(base.resolve("cgroup.procs")) && make(base.resolve(name))) {
                unified = base.resolve(name);
                for (String controller : DELEGATED) {
                    if (handDown(base, controller) && enable(unified, controller)) {
                        byController.put(controller, unified);
                    }
                }
            }
        }
        for (String controller : LEGACY) {
            Path parent = own.byController().get(controller);
            // The v2 tree counts CPU time, freezes and denies devices with no controller, which saves each job cgroups.
            boolean needed = unified == null || DELEGATED.contains(controller);
            if (parent != null && needed && make(parent.resolve(name))) {
                byController.put(controller, parent.resolve(name));
            }
        }
        return new Cgroups(unified, byController);
    }

    private static boolean make(Path cgroup) {
        try {
            return Files.isWritable(Files.createDirectories(cgroup));
        } catch (IOException e) {
            LOG.debug("Cannot make the cgroup {}", cgroup, e);
            return false;
        }
    }

    /** A v2 cgroup that holds a process can pass no controller down, so an agent that is alone there steps aside. */
    private static boolean handDown(Path base, String controller) {
        if (enable(base, controller)) {
            return true;
        }
        String self = Long.toString(ProcessHandle.current().pid());
        return words(base.resolve("cgroup.controllers")).contains(controller)
                && words(base.resolve("cgroup.procs")).equals(List.of(self))
                && make(base.resolve(AGENT_LEAF))
                && write(base.resolve(AGENT_LEAF).resolve("cgroup.procs"), self)
                && enable(base, controller);
    }

    private static boolean enable(Path cgroup, String controller) {
        // The kernel would let cpu or pids into a cgroup with processes, and then keep jobs out of its children.
        boolean root = !Files.exists(cgroup.resolve("cgroup.type"));
        return words(cgroup.resolve("cgroup.controllers")).contains(controller)
                && (root || words(cgroup.resolve("cgroup.procs")).isEmpty())
                && write(cgroup.resolve("cgroup.subtree_control"), "+" + controller);
    }

    private static List<String> words(Path file) {
        try {
            String text = Files.readString(file).strip();
            return text.isEmpty() ? List.of() : List.of(text.split("\\s+", -1));
        } catch (IOException e) {
            return List.of();
        }
    }

    private static boolean write(Path file, String value) {
        try {
            Files.writeString(file, value, StandardOpenOption.WRITE);
            return true;
        } catch (IOException e) {
            LOG.debug("Cannot write {} to {}", value, file, e);
            return false;
        }
    }

    /** As {@code HostFacts} names it. */
    public String tracking() {
        if (unified == null) {
            return byController.isEmpty() ? "proc" : "cgroup-v1";
        }
        return directories().size() == 1 ? "cgroup-v2" : "cgroup-hybrid";
    }

    public List<String> notEnforced() {
        Map<String, String> limits = Map.of("memory", "memory", "cpu", "CPU share", "pids", "process count");
        return LIMITING.stream()
                .filter(controller -> !byController.containsKey(controller))
                .map(controller -> limits.get(controller) + ": " + whyNo(controller))
                .toList();
    }

    public String whyNo(String controller) {
        String whyNone = equals(OFF) ? "the agent runs with --cgroups off" : "the agent may not make cgroups";
        return directories().isEmpty() ? whyNone : "the " + controller + " controller is not delegated to the agent";
    }

    /** The cgroup beneath which a job can be held to its cores. */
    public Optional<Path> cpusets() {
        return Optional.ofNullable(byController.get("cpuset"));
    }

    /** The one beneath which it can be kept from devices, if the agent has the right to. */
    public Optional<Path> devices() {
        return Optional.ofNullable(unified != null ? unified : byController.get("devices"));
    }

    public boolean isV2(Path cgroup) {
        return cgroup.equals(unified);
    }

    /** The cgroups that hold the jobs' cgroups. */
    public Set<Path> directories() {
        Set<Path> all = new TreeSet<>(byController.values());
        if (unified != null) {
            all.add(unified);
        }
        return all;
    }

    /** Puts a running process beside the jobs, with the weight of so many CPUs. */
    public void weigh(String name, Cpus cpus, long pid) {
        Path parent = byController.get("cpu");
        if (parent != null) {
            Path cgroup = parent.resolve(name);
            boolean v2 = parent.equals(unified);
            if (!(make(cgroup)
                    && write(cgroup.resolve(v2 ? "cpu.weight" : "cpu.shares"), Long.toString(weight(cpus, v2)))
                    && write(cgroup.resolve("cgroup.procs"), Long.toString(pid)))) {
                LOG.warn("Cannot put process {} in {}", pid, cgroup);
            }
        }
    }

    /** Once that process is gone. */
    public void remove(String name) {
        Optional.ofNullable(byController.get("cpu"))
                .ifPresent(parent -> parent.resolve(name).toFile().delete());
    }

    /** A job that needs no memory has no limit on it. */
    public JobCgroups forJob(String name, Resources needs, int maxProcesses) {
        Set<Path> legacy = new LinkedHashSet<>();
        Map<Path, Long> settings = new LinkedHashMap<>();
        List<Path> counters = new ArrayList<>();
        if (unified != null) {
            counters.add(unified.resolve(name).resolve("cpu.stat"));
        }
        byController.forEach((controller, parent) -> {
            Path cgroup = parent.resolve(name);
            boolean v2 = parent.equals(unified);
            if (!v2 && !CONFINING.contains(controller)) {
                legacy.add(cgroup);
            }
            switch (controller) {
                case "memory" -> {
                    long limit = needs.memoryBytes();
                    if (limit > 0) {
                        settings.put(cgroup.resolve(v2 ? "memory.max" : "memory.limit_in_bytes"), limit);
                    }
                    if (limit > 0 && limitsSwap) {
                        settings.put(
                                cgroup.resolve(v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes"), v2 ? 0 : limit);
                    }
                    counters.add(cgroup.resolve(v2 ? "memory.peak" : "memory.max_usage_in_bytes"));
                    counters.add(cgroup.resolve(v2 ? "memory.events" : "memory.oom_control"));
                }
                case "cpu" -> settings.put(cgroup.resolve(v2 ? "cpu.weight" : "cpu.shares"), weight(needs.cpus(), v2));
                case "pids" -> {
                    settings.put(cgroup.resolve("pids.max"), (long) maxProcesses);
                    counters.add(cgroup.resolve("pids.events"));
                }
                case "cpuacct" -> counters.add(cgroup.resolve("cpuacct.usage"));
                default -> {}
            }
        });
        return new JobCgroups(unified == null ? null : unified.resolve(name), legacy, settings, counters);
    }

    /** One CPU weighs what the kernel gives a cgroup by default. */
    private static long weight(Cpus cpus, boolean v2) {
        return v2
                ? Math.max(1, Math.min(10_000, cpus.millis() / 10))
                : Math.max(2, Math.min(262_144, cpus.millis() * 1024 / 1000));
    }
}
