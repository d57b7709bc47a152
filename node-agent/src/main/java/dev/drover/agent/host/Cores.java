package dev.drover.agent.host;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The CPUs that a host gives to jobs as their own, and the choice among them.
 *
 * @param cpus each core's are next to each other
 */
public record Cores(List<Cpu> cpus) {
    /** No job gets cores of its own. */
    public static final Cores SHARED = new Cores(List.of());

    /**
     * What a job's {@code cpus} counts: one hyper-thread, or a core with all of its threads.
     *
     * @param core any number that only this core has
     * @param processors as the kernel numbers them
     */
    public record Cpu(int node, int core, List<Integer> processors) {}

    /** Agents that share a machine know nothing of each other's jobs, so each begins at a core of its own choice. */
    public static Cores detect(boolean countHyperthreads) {
        Path sysfs = Path.of("/sys/devices/system/cpu");
        BitSet allowed = Hardware.allowedThreads(Path.of("/proc/self/status"), sysfs);
        return detect(
                allowed, sysfs, countHyperthreads, ThreadLocalRandom.current().nextInt());
    }

    static Cores detect(BitSet allowed, Path sysfs, boolean countHyperthreads, int rotation) {
        Map<Integer, List<Integer>> threadsByCore = new TreeMap<>();
        allowed.stream().forEach(thread -> {
            String siblings = KernelFiles.read(sysfs.resolve("cpu" + thread + "/topology/thread_siblings_list"))
                    .orElse(Integer.toString(thread));
            threadsByCore
                    .computeIfAbsent(Hardware.cpuList(siblings).nextSetBit(0), core -> new ArrayList<>())
                    .add(thread);
        });
        List<Map.Entry<Integer, List<Integer>>> cores = new ArrayList<>(threadsByCore.entrySet());
        Collections.rotate(cores, rotation);
        List<Cpu> cpus = new ArrayList<>();
        for (var core : cores) {
            int node = nodeOf(sysfs.resolve("cpu" + core.getValue().get(0)));
            if (countHyperthreads) {
                core.getValue().forEach(thread -> cpus.add(new Cpu(node, core.getKey(), List.of(thread))));
            } else {
                cpus.add(new Cpu(node, core.getKey(), List.copyOf(core.getValue())));
            }
        }
        return new Cores(List.copyOf(cpus));
    }

    private static int nodeOf(Path cpu) {
        return KernelFiles.list(cpu).stream()
                .filter(name -> name.matches("node\\d+"))
                .map(name -> Integer.valueOf(name.substring("node".length())))
                .findFirst()
                .orElse(0);
    }

    /** Whether two CPUs may be threads of one core. */
    public boolean countsHyperthreads() {
        return cpus.stream().map(Cpu::core).distinct().count() < cpus.size();
    }

    /**
     * Takes them from as few NUMA nodes as it can, and within a node from as few cores.
     *
     * @param busy the processors that other jobs have
     * @return none if too few are free
     */
    public List<Cpu> choose(long count, Set<Integer> busy) {
        List<Cpu> free = cpus.stream()
                .filter(cpu -> Collections.disjoint(cpu.processors(), busy))
                .toList();
        if (free.size() < count) {
            return List.of();
        }
        return fromFewest(
                grouped(free, Cpu::node),
                (int) count,
                (node, inNode) ->
                        fromFewest(grouped(node, Cpu::core), inNode, (core, inCore) -> core.subList(0, inCore)));
    }

    private static List<List<Cpu>> grouped(List<Cpu> cpus, Function<Cpu, Integer> by) {
        return new ArrayList<>(cpus.stream()
                .collect(Collectors.groupingBy(by, LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    /** The smallest group that holds the rest, which leaves the large ones whole. While there is none, the largest. */
    private static List<Cpu> fromFewest(
            List<List<Cpu>> groups, int count, BiFunction<List<Cpu>, Integer, List<Cpu>> within) {
        List<Cpu> chosen = new ArrayList<>();
        while (chosen.size() < count) {
            int rest = count - chosen.size();
            List<Cpu> group = groups.stream()
                    .filter(each -> each.size() >= rest)
                    .min(Comparator.comparingInt(List::size))
                    .orElseGet(() -> Collections.max(groups, Comparator.comparingInt(List::size)));
            groups.remove(group);
            chosen.addAll(within.apply(group, Math.min(rest, group.size())));
        }
        return chosen;
    }
}
