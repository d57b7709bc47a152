package dev.drover.server.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.scheduler.SettingsSpec;
import dev.drover.server.entity.Payer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Two weeks of a busy site: three accounts, GPU jobs, VMs, a licence, a weekly course and two times of maintenance. */
class SharedSiteTest {
    private static final long HOUR = 3600;
    private static final long DAY = 24 * HOUR;
    private static final long LICENCES = 6;
    private static final Map<String, Integer> SHARES = new TreeMap<>(Map.of("big", 5, "middle", 3, "small", 2));

    /** The smallest share has the most users. */
    private static final Map<String, Integer> USERS = Map.of("big", 1, "middle", 3, "small", 9);

    private record Window(Set<String> hosts, long from, long until) {}

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Integer.getInteger("drover.seeds", 40) / 40);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void sharesConvergeNoJobRunsIntoAWindowNoPoolIsOverdrawnAndNothingStarves(long seed) {
        Random random = new Random(seed);
        Floor floor = new Floor(12, host -> new Resources(new Cpus(16_000), 64L << 30, host <= 3 ? 2 : 0))
                .pool("solver", LICENCES)
                .account("{'name':'course'}");
        floor.rule(new SchedulingSettings.Configure(new SettingsSpec(null, 3 * DAY, null, null, null)));
        SHARES.forEach((name, share) -> floor.account("{'name':'" + name + "','share':" + share + "}"));
        floor.reserve("course", 2 * DAY, 4 * HOUR, "'hosts':['h11','h12'],'accounts':['course'],'repeat':'weekly'")
                .reserve("disks", 4 * DAY, 6 * HOUR, "'hosts':['h1','h5'],'maintenance':true")
                .reserve("power", 10 * DAY, 3 * HOUR, "'allHosts':true,'maintenance':true");
        List<Window> windows = List.of(
                new Window(Set.of("h11", "h12"), 2 * DAY, 2 * DAY + 4 * HOUR),
                new Window(Set.of("h11", "h12"), 9 * DAY, 9 * DAY + 4 * HOUR),
                new Window(Set.of("h1", "h5"), 4 * DAY, 4 * DAY + 6 * HOUR),
                new Window(Set.of(), 10 * DAY, 10 * DAY + 3 * HOUR));

        Map<Workload, Long> submittedAt = new HashMap<>();
        Map<String, List<Workload>> waiting = new HashMap<>();
        for (long step = 0; step < 14 * 48; step++) {
            for (String account : SHARES.keySet()) {
                List<Workload> own = waiting.computeIfAbsent(account, first -> new ArrayList<>());
                own.removeIf(floor.startedAt::containsKey);
                while (own.size() < 40) {
                    own.add(submit(floor, account, random));
                    submittedAt.put(own.get(own.size() - 1), floor.now / 1000);
                }
            }
            floor.pass(HOUR / 2);
        }
        Map<String, Double> given = new TreeMap<>();
        floor.runs.forEach(run -> given.merge(
                run.shape().payer().account(),
                Amount.of(run.shape().needs()).weighed(floor.rules())
                        * Math.max(0, Math.min(run.end(), floor.now) - run.start()),
                Double::sum));
        double all = given.values().stream().mapToDouble(Double::doubleValue).sum();
        for (int hour = 0; hour < 72; hour++) {
            floor.pass(HOUR);
        }

        assertThat(submittedAt.keySet().stream()
                        .filter(work -> floor.startOf(work) == null)
                        .map(work -> work + " of " + submittedAt.get(work) / HOUR + ": " + floor.why(work))
                        .limit(10))
                .isEmpty();
        long longestWait = longestAtTheHead(floor, submittedAt);
        System.out.printf(
                "%d workloads. Shares of 50, 30 and 20%%: %.1f, %.1f and %.1f%%. The longest wait at the head of a line: %d hours%n",
                submittedAt.size(),
                100 * given.get("big") / all,
                100 * given.get("middle") / all,
                100 * given.get("small") / all,
                longestWait / HOUR);
        SHARES.forEach((name, share) ->
                assertThat(given.get(name) / all).as(name).isCloseTo(share / 10.0, Percentage.withPercentage(5)));
        assertThat(longestWait).isLessThan(6 * DAY);
        for (Window window : windows) {
            List<Floor.Run> there = floor.runs.stream()
                    .filter(run -> run.shape().kind() == Workload.Kind.JOB
                            && (window.hosts().isEmpty() || window.hosts().contains(run.host())))
                    .toList();
            assertThat(there).noneMatch(run -> run.start() < 1000 * window.until() && run.end() > 1000 * window.from());
            assertThat(there)
                    .as("short jobs fill the time before it")
                    .anyMatch(run ->
                            run.start() > 1000 * (window.from() - 2 * HOUR) && run.start() < 1000 * window.from());
        }
        assertThat(mostLicencesAtOnce(floor)).isEqualTo(LICENCES);
    }

    private static Workload submit(Floor floor, String account, Random random) {
        String user = account + random.nextInt(USERS.get(account));
        int kind = random.nextInt(20);
        if (kind == 0) {
            return floor.vm(new Payer(user, account), 2, 8 * HOUR);
        }
        long walltime = List.of(HOUR / 4, HOUR, 4 * HOUR, 8 * HOUR).get(random.nextInt(4));
        int cpus = List.of(1, 2, 4, 4, 8, 16).get(random.nextInt(6));
        String more = switch (kind) {
            case 1, 2 -> ",'gpus':" + kind;
            case 3 -> ",'pools':{'solver':" + (random.nextInt(25) == 0 ? LICENCES : 1) + "}";
            case 5 -> ",'nodes':3";
            default -> "";
        };
        return floor.job(
                user,
                ",'account':'" + account + "','cpus':" + cpus + ",'memoryBytes':"
                        + (1L + random.nextInt(3)) * cpus * (1L << 30) + ",'walltimeSeconds':" + walltime + more,
                walltime / 2 + random.nextLong(walltime / 2));
    }

    /** Of a job that was its owner's oldest. Before that it waits for that owner's share, which may be small. */
    private static long longestAtTheHead(Floor floor, Map<Workload, Long> submittedAt) {
        Map<String, Long> earlierStarted = new HashMap<>();
        long longest = 0;
        for (Floor.Run run : floor.runs.stream()
                .sorted(Comparator.comparing(
                        each -> Long.valueOf(each.ticket().workload().id())))
                .toList()) {
            long before = earlierStarted.getOrDefault(run.shape().owner(), 0L);
            longest = Math.max(
                    longest,
                    run.start() / 1000
                            - Math.max(before, submittedAt.get(run.ticket().workload())));
            earlierStarted.put(run.shape().owner(), Math.max(before, run.start() / 1000));
        }
        return longest;
    }

    private static long mostLicencesAtOnce(Floor floor) {
        Map<Long, Long> changes = new TreeMap<>();
        floor.runs.forEach(run -> run.shape().wants().fromPools().values().forEach(count -> {
            changes.merge(run.start(), count, Long::sum);
            changes.merge(run.end(), -count, Long::sum);
        }));
        long most = 0;
        long now = 0;
        for (long change : changes.values()) {
            now += change;
            most = Math.max(most, now);
        }
        return most;
    }
}
