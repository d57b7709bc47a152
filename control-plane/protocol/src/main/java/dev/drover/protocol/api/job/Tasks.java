package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A job's parts, which go to as few hosts as have room for them. The spec's {@code cpus} are then for each task, and its
 * {@code nodes} is the least number of hosts.
 *
 * @param memoryEach the spec's memory is for each task, and not for each host
 * @param gpusEach the same for its GPUs
 */
public record Tasks(
        int count, @Nullable Integer maxNodes, @Nullable Integer maxPerNode, boolean memoryEach, boolean gpusEach) {
    private static final int MOST_NODES = 1000;
    /** More than any cluster has, and far from overflowing a sum. */
    private static final long MOST_BYTES = 1L << 60;

    void check(int leastNodes) {
        Checks.range("tasks.count", count, 1, 1_000_000);
        Checks.range("tasks.maxNodes", maxNodes, Math.min(leastNodes, count), MOST_NODES);
        Checks.range("tasks.maxPerNode", maxPerNode, 1, 1_000_000);
        Checks.require(
                (long) mostNodes() * mostOnAHost() >= count,
                count + " tasks do not fit on " + mostNodes() + " hosts with " + mostOnAHost() + " on each.",
                "Ask for fewer tasks, or allow more hosts.");
    }

    public int mostNodes() {
        return Math.min(count, requireNonNullElse(maxNodes, MOST_NODES));
    }

    public int mostOnAHost() {
        return Math.min(count, requireNonNullElse(maxPerNode, count));
    }

    /** What so many take on so many hosts, given what the spec asks for. */
    public Resources needs(Resources asked, int tasks, int hosts) {
        Map<String, Long> counts = new TreeMap<>(asked.counts());
        counts.replaceAll((name, count) -> times(count, gpusEach && isGpus(name) ? tasks : hosts));
        return new Resources(
                        new Cpus(asked.cpus().millis() * tasks),
                        times(asked.memoryBytes(), memoryEach ? tasks : hosts),
                        0)
                .plus(counts);
    }

    private static boolean isGpus(String name) {
        return name.equals(Resources.GPUS) || name.startsWith(Resources.GPU_TYPE);
    }

    private static long times(long bytes, int count) {
        return bytes > MOST_BYTES / count ? MOST_BYTES : bytes * count;
    }

    /** How many have room in what is free on one host. */
    public int fittingIn(Resources free, Resources asked) {
        long most = Math.min(mostOnAHost(), free.cpus().millis() / asked.cpus().millis());
        most = memoryEach && asked.memoryBytes() > 0 ? Math.min(most, free.memoryBytes() / asked.memoryBytes()) : most;
        for (String name : gpusEach ? asked.counts().keySet() : Set.<String>of()) {
            most = isGpus(name) ? Math.min(most, free.count(name) / asked.count(name)) : most;
        }
        return free.covers(asked) ? (int) most : 0;
    }

    public Tasks withMemoryEach(boolean each) {
        return new Tasks(count, maxNodes, maxPerNode, each, gpusEach);
    }

    /** Spread so that no host has more than a queue allows. */
    Tasks within(QueueSpec.Size limits, Resources asked) {
        Resources most = new Resources(
                requireNonNullElse(limits.cpus(), new Cpus(Long.MAX_VALUE)),
                requireNonNullElse(limits.memoryBytes(), Long.MAX_VALUE),
                requireNonNullElse(limits.gpus(), Integer.MAX_VALUE));
        int fitting = fittingIn(most, new Resources(asked.cpus(), asked.memoryBytes(), asked.gpus()));
        Integer nodes = limits.nodes();
        return new Tasks(
                count,
                nodes != null && nodes < mostNodes() ? nodes : maxNodes,
                fitting < mostOnAHost() ? Integer.valueOf(fitting) : maxPerNode,
                memoryEach,
                gpusEach);
    }
}
