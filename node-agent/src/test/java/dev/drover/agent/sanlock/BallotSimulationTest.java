package dev.drover.agent.sanlock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.sanlock.SimulatedStorage.Planted;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BallotSimulationTest {
    private static final int SEEDS = Integer.getInteger("drover.seeds", 60);

    @Test
    void noSeedYieldsTwoOwnersOrJamsTheLease() {
        SortedMap<String, Integer> totals = new TreeMap<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            Contest contest = new Contest(seed, Planted.NOTHING);
            Optional<Throwable> failure = contest.run();
            if (failure.isPresent()) {
                throw new AssertionError("Seed " + seed + ": " + failure.get(), failure.get());
            }
            contest.counts().forEach((what, count) -> totals.merge(what, count, Integer::sum));
        }
        System.out.println(SEEDS + " seeds: " + totals);
        assertThat(totals)
                .containsKeys(
                        "exclusive grants",
                        "shared grants",
                        "agent crashes",
                        "machine crashes",
                        "late writes",
                        "lost writes",
                        "failed writes that landed",
                        "open outcomes",
                        "leases carried over",
                        "generations lost");
    }

    @ParameterizedTest
    @EnumSource(value = Planted.class, names = "NOTHING", mode = EnumSource.Mode.EXCLUDE)
    void aPlantedFaultYieldsTwoOwners(Planted fault) {
        assertThat(IntStream.range(0, 60)
                        .anyMatch(seed -> new Contest(seed, fault)
                                .run()
                                .filter(failure ->
                                        String.valueOf(failure.getMessage()).startsWith(Contest.TWO_OWNERS))
                                .isPresent()))
                .isTrue();
    }

    @Test
    void aSeedRepeatsItsRun() {
        Contest first = new Contest(7, Planted.NOTHING);
        Contest second = new Contest(7, Planted.NOTHING);
        assertThat(first.run()).isEqualTo(second.run());
        assertThat(first.counts()).isEqualTo(second.counts());
    }
}
