package dev.drover.agent.job.state;

import dev.drover.protocol.agent.Attempt;
import java.util.HashMap;
import java.util.Map;

/** For each slot, the highest claim that was forgotten. That stands for every attempt that ever ended in the slot. */
public record Tombstones(Map<Integer, Long> claims) {
    public static final Tombstones NONE = new Tombstones(Map.of());

    public boolean covers(Attempt attempt) {
        Long highest = claims.get(attempt.slot());
        return highest != null && attempt.claim() <= highest;
    }

    public Tombstones with(Attempt attempt) {
        Map<Integer, Long> raised = new HashMap<>(claims);
        raised.merge(attempt.slot(), attempt.claim(), Math::max);
        return new Tombstones(raised);
    }
}
