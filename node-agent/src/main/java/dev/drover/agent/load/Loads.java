package dev.drover.agent.load;

import dev.drover.protocol.Load;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.LoadSample.SlotUse;
import java.time.LocalDateTime;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The arithmetic from one reading of the counters to the next.
 *
 * @param owner may be below zero. The counters are read at different moments and in different units, so what is too much
 *     in one sample is too little in the next, and only the sum is true
 */
record Loads(Totals last, Load total, Load drover, Load owner, Map<Attempt, SlotUse> slots) {
    private static final double MINUTE = 60;

    /** Far beyond noise, and keeps a miscount from hiding an owner who comes later. */
    private static final double LOWEST_AVERAGE = -0.05;

    /**
     * The counters at one moment.
     *
     * @param at in seconds, on a clock that is never set
     */
    record Totals(double at, double hostSeconds, Meter.Reading metered) {}

    /** What was used before the first reading is nobody's load. */
    static Loads first(Totals now) {
        return new Loads(now, Load.NONE, Load.NONE, Load.NONE, slots(now, use -> Load.NONE));
    }

    Loads next(Totals now) {
        double interval = now.at() - last.at();
        double all = now.hostSeconds() - last.hostSeconds();
        double own = now.metered().ownSeconds() - last.metered().ownSeconds();
        double work = now.metered().slotSeconds() - last.metered().slotSeconds();
        Load rest = after(owner, all - own - work, interval);
        return new Loads(
                now,
                after(total, all, interval),
                after(drover, own, interval),
                new Load(rest.now(), Math.max(LOWEST_AVERAGE, rest.oneMinute())),
                slots(now, use -> {
                    SlotUse before = slots.get(use.attempt());
                    return before == null
                            ? after(Load.NONE, use.cpuSeconds(), interval)
                            : after(before.load(), use.cpuSeconds() - before.cpuSeconds(), interval);
                }));
    }

    private static Load after(Load before, double seconds, double interval) {
        double now = seconds / interval;
        return new Load(now, now + (before.oneMinute() - now) * Math.exp(-interval / MINUTE));
    }

    private static Map<Attempt, SlotUse> slots(Totals now, Function<Meter.Use, Load> load) {
        Map<Attempt, SlotUse> slots = new LinkedHashMap<>();
        for (Meter.Use use : now.metered().uses()) {
            slots.put(
                    use.attempt(),
                    new SlotUse(
                            use.attempt(),
                            load.apply(use),
                            use.cpuSeconds(),
                            use.memoryBytes(),
                            use.maxMemoryBytes(),
                            use.processCount(),
                            use.processes().stream()
                                    .sorted(Comparator.comparingLong(ProcessStat::ownTicks)
                                            .reversed())
                                    .limit(LoadSample.MOST_PROCESSES)
                                    .map(ProcessStat::counted)
                                    .toList(),
                            use.unkillable() == null ? null : use.unkillable().counted()));
        }
        return slots;
    }

    LoadSample sample(long keyboardIdleSeconds, LocalDateTime clock) {
        return new LoadSample(
                shown(total),
                shown(drover),
                shown(owner),
                keyboardIdleSeconds,
                clock.getHour() * 60 + clock.getMinute(),
                clock.getDayOfWeek().getValue() % 7,
                List.copyOf(slots.values()));
    }

    private static Load shown(Load load) {
        return new Load(Math.max(0, load.now()), Math.max(0, load.oneMinute()));
    }

    /**
     * From the first line of /proc/stat. Guests' time is within user and nice already, and in iowait and steal nothing
     * of this host runs.
     */
    static double busySeconds(String cpuLine) {
        String[] ticks = cpuLine.split(" ", -1);
        return IntStream.of(0, 1, 2, 5, 6)
                        .mapToLong(column -> Long.parseLong(ticks[column]))
                        .sum()
                / ProcessStat.TICKS_A_SECOND;
    }
}
