package dev.drover.agent.load;

import dev.drover.protocol.CountedProcess;
import java.util.Optional;

/**
 * One process, as {@code /proc/PID/stat} had it.
 *
 * @param ownTicks the CPU time of all its threads
 * @param reapedTicks that of the children that it has waited for, and of theirs
 */
public record ProcessStat(
        Id id, String name, String state, long parent, int threads, long ownTicks, long reapedTicks, long memoryBytes) {

    /** The unit of times in /proc, whatever the kernel's own tick. */
    static final double TICKS_A_SECOND = 100;

    /** A pid is used again, but not by a process that started at the same time. */
    public record Id(long pid, long started) {}

    /** Empty for a process that is being reaped, whose time its parent is taking over. */
    static Optional<ProcessStat> parse(String line, long pageBytes) {
        // The name may hold anything, but nothing after it holds a parenthesis.
        int open = line.indexOf(" (");
        int close = line.lastIndexOf(") ");
        String[] fields = line.substring(close + 1).strip().split(" ", 23);
        if (open < 0 || close < 0 || fields.length < 23 || fields[0].equals("X")) {
            return Optional.empty();
        }
        return Optional.of(new ProcessStat(
                new Id(Long.parseLong(line, 0, open, 10), Long.parseLong(fields[19])),
                line.substring(open + 2, close),
                fields[0],
                Long.parseLong(fields[1]),
                Integer.parseInt(fields[17]),
                Long.parseLong(fields[11]) + Long.parseLong(fields[12]),
                Long.parseLong(fields[13]) + Long.parseLong(fields[14]),
                Long.parseLong(fields[21]) * pageBytes));
    }

    public long pid() {
        return id.pid();
    }

    public double ownSeconds() {
        return ownTicks / TICKS_A_SECOND;
    }

    public double secondsWithReaped() {
        return (ownTicks + reapedTicks) / TICKS_A_SECOND;
    }

    public boolean isQemu() {
        return name.startsWith("qemu-system") || name.equals("qemu-kvm") || name.equals("kvm");
    }

    public CountedProcess counted() {
        return new CountedProcess(pid(), name, state, ownSeconds(), memoryBytes);
    }
}
