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
    private static final long PAGE_BYTES = 4096;

    private final Map<Long, Ring> claims = new HashMap<>();
    private final long[] millis = new long[KEPT];
    private long rounds;

    /** Plain numbers, since objects that live for minutes are what makes a collection slow. */
    private static final class Ring {
        final int[] loadMillis = new int[KEPT];
        final int[] memoryPages = new int[KEPT];
        final long firstRound;
        long lastRound;

        Ring(long firstRound) {
            this.firstRound = firstRound;
        }
    }

    void add(LoadSample sample, Instant at) {
        long round = rounds++;
        int place = (int) (round % KEPT);
        millis[place] = at.toEpochMilli();
        for (LoadSample.SlotUse use : sample.slots()) {
            Ring ring = claims.computeIfAbsent(use.attempt().claim(), first -> new Ring(round));
            ring.loadMillis[place] = (int) Math.round(1000 * use.load().now());
            ring.memoryPages[place] = (int) (use.memoryBytes() / PAGE_BYTES);
            ring.lastRound = round;
        }
        claims.values().removeIf(ring -> ring.lastRound != round);
    }

    List<SlotView.Sample> of(long claim) {
        Ring ring = claims.get(claim);
        return ring == null
                ? List.of()
                : LongStream.range(Math.max(ring.firstRound, rounds - KEPT), rounds)
                        .mapToInt(round -> (int) (round % KEPT))
                        .mapToObj(place -> new SlotView.Sample(
                                Instant.ofEpochMilli(millis[place]),
                                ring.loadMillis[place] / 1000.0,
                                PAGE_BYTES * Integer.toUnsignedLong(ring.memoryPages[place])))
                        .toList();
    }
}
