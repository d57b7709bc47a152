package dev.drover.agent.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.drover.protocol.Load;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LoadSample;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LoadsTest {
    private static final Attempt JOB = new Attempt(Workload.job("1"), 1, 1, 1);
    private static final LocalDateTime SUNDAY = LocalDateTime.parse("2026-03-01T13:05");

    private static Loads.Totals totals(double at, double host, double slots, double own) {
        Meter.Use use = new Meter.Use(JOB, slots, 0, 0, 0, List.of(), null);
        return new Loads.Totals(at, host, new Meter.Reading(slots, own, List.of(use)));
    }

    @Test
    void theOwnerHasWhatIsLeftAndThePastIsNobodys() {
        LoadSample sample = Loads.first(totals(0, 9000, 5000, 70))
                .next(totals(60, 9120, 5060, 85))
                .sample(7, SUNDAY);

        assertThat(List.of(sample.total(), sample.slots().get(0).load(), sample.drover(), sample.owner()))
                .extracting(Load::now)
                .containsExactly(2.0, 1.0, 0.25, 0.75);
        assertThat(sample.owner().oneMinute()).isCloseTo(0.75 * (1 - 1 / Math.E), within(1e-9));
        assertThat(List.of(sample.clockDay(), sample.clockMinute())).containsExactly(0, 785);
    }

    @Test
    void noiseAroundZeroDoesNotAddUpToAnOwner() {
        Random noise = new Random(1);
        Loads loads = Loads.first(totals(0, 0, 0, 0));
        for (int at = 2; at < 1000; at += 2) {
            loads = loads.next(totals(at, at + noise.nextDouble() - 0.5, at, 0));
            assertThat(loads.sample(0, SUNDAY).owner().now()).isNotNegative();
            assertThat(loads.sample(0, SUNDAY).owner().oneMinute()).isBetween(0.0, 0.02);
        }
    }

    @Test
    void aMiscountDoesNotHideALaterOwner() {
        Loads loads =
                Loads.first(totals(0, 0, 0, 0)).next(totals(2, 0, 0, 9000)).next(totals(62, 60, 0, 9000));

        assertThat(loads.owner().oneMinute()).isGreaterThan(0.6);
    }

    @Test
    void guestsAreCountedOnceAndWaitingNotAtAll() {
        assertThat(Loads.busySeconds("100 200 400 9000 8000 800 1600 7000 50 60"))
                .isEqualTo(31.0);
    }
}
