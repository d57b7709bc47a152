package dev.drover.server.cluster;

import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.api.SlotView;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The last three minutes of each claim on one host, for plots. */
final class LoadHistory {
    private static final int KEPT = 90;

    private Map<Long, Deque<SlotView.Sample>> claims = new HashMap<>();

    void add(LoadSample sample, Instant at) {
        Map<Long, Deque<SlotView.Sample>> live = new HashMap<>();
        for (LoadSample.SlotUse use : sample.slots()) {
            Deque<SlotView.Sample> samples = claims.getOrDefault(use.attempt().claim(), new ArrayDeque<>());
            if (samples.size() == KEPT) {
                samples.removeFirst();
            }
            samples.add(new SlotView.Sample(at, use.load().now(), use.memoryBytes()));
            live.put(use.attempt().claim(), samples);
        }
        claims = live;
    }

    List<SlotView.Sample> of(long claim) {
        return claims.containsKey(claim) ? List.copyOf(claims.get(claim)) : List.of();
    }
}
