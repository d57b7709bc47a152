package dev.drover.server.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.pool.PoolSpec;
import dev.drover.server.Given;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.State;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PoolsTest {
    private static final State TWO_POOLS = Given.after(
            Pools.NONE, new Pools.Put(new PoolSpec("a", 2L), true), new Pools.Put(new PoolSpec("b", 1L), true));

    private static Command take(int job, int attempt, Map<String, Long> counts) {
        return new PoolCommand.Take(Workload.job(Integer.toString(job)), attempt, counts, false);
    }

    @Test
    void itGrantsAllOrNothingAndAsksTheHoldersWhenItCannot() {
        State held = Given.after(TWO_POOLS, take(1, 1, Map.of("b", 1L)));
        Decision refused = held.decide(take(2, 1, Map.of("a", 1L, "b", 1L)), Given.NOON);
        assertThat(refused.events()).isEmpty();
        assertThat(refused.mail()).map(mail -> mail.to().id()).containsExactly("1");
        assertThat(held.decide(new Pools.Remove("b"), Given.NOON).refusal().cause())
                .contains("job/1");
    }

    @Test
    void aLaterAttemptTakesOverAndALateGiveBackLeavesItAlone() {
        Pools held = (Pools) Given.after(
                TWO_POOLS,
                take(1, 1, Map.of("a", 2L)),
                take(1, 2, Map.of("a", 2L)),
                take(1, 1, Map.of("a", 2L)),
                new PoolCommand.GiveBack(Workload.job("1"), 1));
        assertThat(held.used("a")).isEqualTo(2);
        assertThat(((Pools) Given.after(held, new PoolCommand.GiveBack(Workload.job("1"), 2))).used("a"))
                .isZero();
    }

    @Test
    void whatRunsAfterARestoreIsCountedWhateverIsLeft() {
        assertThat(((Pools) Given.after(
                                TWO_POOLS,
                                take(1, 1, Map.of("b", 1L)),
                                new PoolCommand.Take(Workload.job("2"), 1, Map.of("b", 1L), true)))
                        .used("b"))
                .isEqualTo(2);
    }

    @Test
    void aPoolsNameIsToldFromAHostsResourceAndWhatCannotBeGrantedIsRefused() {
        Pools pools = (Pools) TWO_POOLS;
        assertThat(pools.split(Map.of("a", 1L, "fpga", 1L), Map.of("a", 1L)))
                .isEqualTo(new Pools.Split(Map.of("fpga", 1L), Map.of("a", 2L)));
        assertThatThrownBy(() -> pools.split(Map.of("a", 3L), null)).hasMessageContaining("only 2 of a");
        assertThatThrownBy(() -> pools.split(null, Map.of("c", 1L))).hasMessageContaining("named 'c'");
    }
}
