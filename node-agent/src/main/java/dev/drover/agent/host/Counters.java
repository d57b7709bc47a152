package dev.drover.agent.host;

import dev.drover.protocol.Usage;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the kernel counted for a job: the text of each of {@link JobCgroups#counters} by file name, and its rusage. */
public record Counters(Map<String, String> files) {

    /** Reads what the counters of a running job say of its CPU time and memory. Empty if its cgroups are gone. */
    public static Counters read(List<Path> counters) {
        Map<String, String> files = new HashMap<>();
        for (Path counter : counters) {
            List<String> names = switch (counter.getFileName().toString()) {
                case "cpu.stat", "cpuacct.usage" ->
                    List.of(counter.getFileName().toString());
                case "memory.peak" -> List.of("memory.current", "memory.peak");
                case "memory.max_usage_in_bytes" -> List.of("memory.usage_in_bytes", "memory.max_usage_in_bytes");
                default -> List.of();
            };
            names.forEach(
                    name -> KernelFiles.read(counter.resolveSibling(name)).ifPresent(text -> files.put(name, text)));
        }
        return new Counters(files);
    }

    /** In use now; 0 with no memory controller. */
    public long memoryBytes() {
        return Math.max(number("memory.current", ""), number("memory.usage_in_bytes", ""));
    }

    /** Absent if nothing was counted, as after a reboot. */
    public @Nullable Usage usage() {
        if (files.isEmpty()) {
            return null;
        }
        // Rusage misses a child that nobody waited for, and a cgroup misses one that was moved out of it.
        long micros = Math.max(
                number("rusage", "cpu_usec"),
                Math.max(number("cpu.stat", "usage_usec"), number("cpuacct.usage", "") / 1000));
        long peak = Math.max(number("memory.peak", ""), number("memory.max_usage_in_bytes", ""));
        return new Usage(micros / 1e6, peak > 0 ? peak : 1024 * number("rusage", "max_rss_kib"));
    }

    /** The part of the CPU time that the supervisor has reaped. */
    public double reapedSeconds() {
        return number("rusage", "cpu_usec") / 1e6;
    }

    public boolean killedForMemory() {
        return number("memory.events", "oom_kill") + number("memory.oom_control", "oom_kill") > 0;
    }

    public boolean refusedAProcess() {
        return number("pids.events", "max") > 0;
    }

    private long number(String file, String key) {
        String prefix = key.isEmpty() ? "" : key + " ";
        return files.getOrDefault(file, "")
                .lines()
                .filter(line -> line.startsWith(prefix) && line.length() > prefix.length())
                .mapToLong(line -> Long.parseLong(line.substring(prefix.length())))
                .findFirst()
                .orElse(0);
    }
}
