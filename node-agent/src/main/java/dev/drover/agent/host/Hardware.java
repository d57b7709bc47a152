package dev.drover.agent.host;

import static java.util.Objects.requireNonNullElse;

import com.sun.management.OperatingSystemMXBean;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Processors;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Detects a host's capacity. Inside a container, that is the container's. */
public final class Hardware {

    private static final Pattern RANGE = Pattern.compile("(\\d+)(?:-(\\d+))?");

    private Hardware() {}

    public static Cpus cpus(Processors processors, boolean countHyperthreads) {
        int counted = countHyperthreads ? processors.threads() : processors.cores();
        return new Cpus(1000L * Math.min(counted, Runtime.getRuntime().availableProcessors()));
    }

    public static Processors processors() {
        return processors(Path.of("/proc/self/status"), Path.of("/sys/devices/system/cpu"));
    }

    /** Those that are online and within the process's affinity. */
    static BitSet allowedThreads(Path status, Path sysfs) {
        BitSet threads = cpuList(KernelFiles.field(status, "Cpus_allowed_list:").orElse(""));
        KernelFiles.read(sysfs.resolve("online")).ifPresent(online -> threads.and(cpuList(online)));
        if (threads.isEmpty()) {
            threads.set(0, Runtime.getRuntime().availableProcessors());
        }
        return threads;
    }

    /** A thread whose core is unknown is a core. */
    static Processors processors(Path status, Path sysfs) {
        BitSet threads = allowedThreads(status, sysfs);
        long cores = threads.stream()
                .mapToObj(cpu -> KernelFiles.read(sysfs.resolve("cpu" + cpu + "/topology/thread_siblings_list"))
                        .orElse("only " + cpu))
                .distinct()
                .count();
        return new Processors((int) cores, threads.cardinality());
    }

    public static BitSet cpuList(String list) {
        BitSet cpus = new BitSet();
        for (Matcher range = RANGE.matcher(list); range.find(); ) {
            cpus.set(
                    Integer.parseInt(range.group(1)),
                    Integer.parseInt(requireNonNullElse(range.group(2), range.group(1))) + 1);
        }
        return cpus;
    }

    public static long memoryBytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    /** The rest is for the kernel and the daemons. A very small host still offers half. */
    public static long memoryForWork(long total) {
        return Math.max(total / 2, total - Math.max(512L << 20, total / 20));
    }

    /** The kernel's name for this machine, which asks no name service. */
    public static String hostName() {
        return KernelFiles.read(Path.of("/proc/sys/kernel/hostname")).orElse("").strip();
    }
}
