package dev.drover.agent.load;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The CPU time of a changing set of processes, which never falls. A process that ends passes its time to the parent
 * that reaps it, so whatever was counted while it lived is taken off there.
 *
 * @param owedTicks counted for members that have just gone, and not yet seen in a parent. It is dropped after one more
 *     reading, since a parent that ignores SIGCHLD never shows it
 */
public record ProcessTreeCpu(Map<ProcessStat.Id, ProcessStat> members, long ticks, long owedTicks) {
    public static final ProcessTreeCpu EMPTY = new ProcessTreeCpu(Map.of(), 0, 0);

    public double seconds() {
        return ticks / ProcessStat.TICKS_A_SECOND;
    }

    /** Adds the living members that a walk missed, as it can while a process changes parents. */
    public List<ProcessStat> complete(List<ProcessStat> found, Processes processes) {
        Map<ProcessStat.Id, ProcessStat> all = new LinkedHashMap<>();
        found.forEach(process -> all.putIfAbsent(process.id(), process));
        members.keySet()
                .forEach(id ->
                        all.computeIfAbsent(id, missed -> processes.find(missed).orElse(null)));
        return List.copyOf(all.values());
    }

    /** Leaves out the own time of members that are charged elsewhere, though not that of their children. */
    public ProcessTreeCpu next(List<ProcessStat> now, Predicate<ProcessStat> chargedElsewhere) {
        Map<ProcessStat.Id, ProcessStat> living = new HashMap<>();
        long own = 0;
        long reaped = 0;
        for (ProcessStat process : now) {
            living.put(process.id(), process);
            ProcessStat before = members.get(process.id());
            own += chargedElsewhere.test(process) ? 0 : process.ownTicks() - (before == null ? 0 : before.ownTicks());
            reaped += process.reapedTicks() - (before == null ? 0 : before.reapedTicks());
        }
        long gone = members.values().stream()
                .filter(process -> !living.containsKey(process.id()))
                .mapToLong(process -> process.ownTicks() + process.reapedTicks())
                .sum();
        long unseen = reaped - owedTicks - gone;
        return new ProcessTreeCpu(living, ticks + own + Math.max(0, unseen), Math.min(gone, Math.max(0, -unseen)));
    }
}
