package dev.drover.agent.load;

import dev.drover.protocol.agent.Attempt;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what one part of the agent's work has used. Only the sampler's thread calls it. */
public interface Meter {

    Reading read(Processes processes);

    /**
     * Both totals run on from some moment in the past, so they keep what ended attempts used.
     *
     * @param slotSeconds the CPU time of workloads
     * @param ownSeconds that of Drover's own processes
     */
    record Reading(double slotSeconds, double ownSeconds, List<Use> uses) {

        Reading plus(Reading other) {
            return new Reading(
                    slotSeconds + other.slotSeconds,
                    ownSeconds + other.ownSeconds,
                    Stream.concat(uses.stream(), other.uses.stream()).toList());
        }
    }

    /** One attempt that has started and not ended, as in {@link dev.drover.protocol.agent.LoadSample.SlotUse}. */
    record Use(
            Attempt attempt,
            double cpuSeconds,
            long memoryBytes,
            long maxMemoryBytes,
            int processCount,
            List<ProcessStat> processes,
            @Nullable ProcessStat unkillable) {}
}
