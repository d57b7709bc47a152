package dev.drover.server.agentlink;

import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.api.host.SlotView;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The last 90 samples of each claim on one host, for plots: three minutes at the usual pace. */
final class LoadHistory {
    private static final int KEPT = 90;

    private final Map<Long, Ring> claims = new HashMap<>();
    private long round;

    /** Plain numbers, since objects that live for minutes are what makes a collection slow. */
    private static final class Ring {
        final long[] millis = new long[KEPT];
        final double[] loads = new double[KEPT];
        final long[] memory = new long[KEPT];
        long count;
        long round;
    }

    void add(LoadSample sample, Instant at) {
        round++;
        for (LoadSample.SlotUse use : sample.slots()) {
            Ring ring = claims.computeIfAbsent(use.attempt().claim(), first -> new Ring());
            int place = (int) (ring.count++ % KEPT);
            ring.millis[place] = at.toEpochMilli();
            ring.loads[place] = use.load().now();
            ring.memory[place] = use.memoryBytes();
            ring.round = round;
        }
        claims.values().removeIf(ring -> ring.round != round);
    }

    List<SlotView.Sample> of(long claim) {
        Ring ring = claims.get(claim);
        return ring == null
                ? List.of()
                : LongStream.range(Math.max(0, ring.count - KEPT), ring.count)
                        .mapToInt(number -> (int) (number % KEPT))
                        .mapToObj(place -> new SlotView.Sample(
                                Instant.ofEpochMilli(ring.millis[place]), ring.loads[place], ring.memory[place]))
                        .toList();
    }
}
