package dev.drover.server.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.scheduler.SettingsSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** 10,000 mixed jobs on 100 hosts, from two users with equal shares. One has over twice the other's jobs, and a head start. */
class FairnessTest {
    private static final int HOSTS = 100;
    private static final int CPUS = 16;
    private static final int[] SIZES = {1, 1, 1, 2, 2, 4, 4, 8, 12, 16};
    private static final int[] WALLTIMES = {600, 3600, 14_400};

    private record Outcome(Floor floor, Map<Workload, Long> promised) {
        long lastStart(String owner) {
            return floor.runs.stream()
                    .filter(run -> run.shape().owner().equals(owner))
                    .mapToLong(Floor.Run::start)
                    .max()
                    .orElseThrow();
        }

        double cpuHours(Predicate<String> owner, long until) {
            return floor.runs.stream()
                    .filter(run -> owner.test(run.shape().owner()))
                    .mapToDouble(run -> Math.max(0, Math.min(run.end(), until) - run.start())
                            * run.shape().needs().cpus().millis()
                            / 3.6e9)
                    .sum();
        }

        /** For as long as anything was waiting. */
        double utilisation() {
            long until = lastStart("ann");
            return cpuHours(anyone -> true, until) / (HOSTS * CPUS * until / 3.6e6);
        }
    }

    private static Outcome run(boolean backfill) {
        Random random = new Random(7);
        Floor floor = new Floor(HOSTS, CPUS)
                .rule(new SchedulingSettings.Configure(new SettingsSpec(backfill, null, null, null, null)));
        Map<Workload, Long> promised = new HashMap<>();
        Runnable notePromise = () -> floor.planner
                .plannedStarts
                .ofFirstInLine()
                .ifPresent(first -> promised.putIfAbsent(first.demand().ticket().workload(), first.startMillis()));
        for (int i = 0; i < 10_000; i++) {
            if (i == 7000) {
                floor.pass(3600, notePromise);
            }
            int walltime = WALLTIMES[random.nextInt(WALLTIMES.length)];
            floor.job(
                    i < 7000 ? "ann" : "bob",
                    ",\"cpus\":" + SIZES[random.nextInt(SIZES.length)] + ",\"nodes\":"
                            + (random.nextInt(20) == 0 ? 8 : 1) + ",\"walltimeSeconds\":" + walltime,
                    walltime / 4 + random.nextInt(walltime * 3 / 4));
            notePromise.run();
        }
        for (int hour = 0; hour < 500 && floor.startedAt.size() < 10_000; hour++) {
            floor.pass(3600, notePromise);
        }
        return new Outcome(floor, promised);
    }

    @Test
    void sharesConvergeNoReservationIsDelayedAndNothingStarves() {
        Outcome backfilled = run(true);
        Outcome inOrder = run(false);
        long bothWaiting = backfilled.floor().runs.stream()
                .filter(run -> run.shape().owner().equals("bob"))
                .mapToLong(Floor.Run::start)
                .sorted()
                .skip(2400)
                .findFirst()
                .orElseThrow();
        double ann = backfilled.cpuHours("ann"::equals, bothWaiting);
        double bob = backfilled.cpuHours("bob"::equals, bothWaiting);
        System.out.printf(
                "While both had jobs waiting, ann had %.0f CPU hours and bob %.0f. %d reservations. Utilisation: %.1f%% with backfill, %.1f%% in plain order%n",
                ann, bob, backfilled.promised().size(), 100 * backfilled.utilisation(), 100 * inOrder.utilisation());

        assertThat(List.of(backfilled, inOrder))
                .allSatisfy(outcome -> assertThat(outcome.floor().startedAt).hasSize(10_000));
        assertThat(ann / bob).isBetween(0.95, 1.05);
        assertThat(backfilled.promised())
                .hasSizeGreaterThan(50)
                .allSatisfy((job, by) -> assertThat(backfilled.floor().startedAt.get(job))
                        .as("the start of %s", job)
                        .isLessThanOrEqualTo(by));
        assertThat(backfilled.utilisation()).isGreaterThan(inOrder.utilisation());
    }
}
