package dev.drover.protocol.agent;

import dev.drover.protocol.CountedProcess;
import dev.drover.protocol.Load;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who is using a host, sent each {@link AgentProtocol#SAMPLE}. Never journalled; only the latest matters.
 *
 * @param total all that the host measured
 * @param drover what Drover's own processes used
 * @param owner the total less the slots' and Drover's own, and never below zero
 * @param keyboardIdleSeconds since someone last touched the host's keyboard, mouse or a terminal
 * @param clockMinute of the day, on the host's own clock and in its own time zone
 * @param clockDay of the week there, from 0 for Sunday
 * @param slots one for each attempt that has started and not ended
 */
public record LoadSample(
        Load total,
        Load drover,
        Load owner,
        long keyboardIdleSeconds,
        int clockMinute,
        int clockDay,
        List<SlotUse> slots)
        implements ToServer {

    /** The most processes that are named for one slot. */
    public static final int MOST_PROCESSES = 32;

    /**
     * What an attempt's processes have used, those that have exited included.
     *
     * @param processes up to {@link #MOST_PROCESSES} of them
     * @param unkillable a process that has outlasted KILL, and so still holds the slot
     */
    public record SlotUse(
            Attempt attempt,
            Load load,
            double cpuSeconds,
            long memoryBytes,
            long maxMemoryBytes,
            int processCount,
            List<CountedProcess> processes,
            @Nullable CountedProcess unkillable) {}
}
