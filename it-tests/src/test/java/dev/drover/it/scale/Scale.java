package dev.drover.it.scale;

import static dev.drover.it.scale.Table.number;
import static java.util.Objects.requireNonNull;

import dev.drover.it.scale.Farm.Cost;
import dev.drover.it.scale.Installation.Cpu;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The phases of {@code it-tests/bench scale}. docs/scale.md gives the method. */
public final class Scale {
    /** Placements under way at once when the cost of one is measured, which is the same at both sizes. */
    private static final int AT_ONCE = 32;

    private static final long READ_EVERY_NANOS = 20_000_000;

    private final Plan plan;
    private final Farm farm;
    private final Table table;

    /** Milliseconds: of CPU for a placement, and to the answer for a page. */
    private record Costs(double placement, Map<String, Double> pages) {}

    private Scale(Plan plan, Farm farm, Table table) {
        this.plan = plan;
        this.farm = farm;
        this.table = table;
    }

    public static void main(String[] arguments) throws IOException {
        run(Plan.of(arguments), new Table(System.out));
    }

    static void run(Plan plan, Table table) throws IOException {
        if (!plan.keep().isEmpty()
                || plan.has("size", "jobs", "growth", "sizing", "overload", "restart", "accounts", "mix")) {
            try (Farm farm =
                    new Farm(plan.launcher(), plan.servers(), (plan.vms() + plan.hosts() - 1) / plan.hosts())) {
                System.err.println("The server is process " + farm.installation.pid() + ", with its data in "
                        + farm.installation.data + " and its log in " + farm.installation.log());
                Scale scale = new Scale(plan, farm, table);
                if (!plan.keep().isEmpty()) {
                    scale.keepRunning();
                    return;
                }
                scale.phases();
            }
        }
        if (plan.has("release")) {
            Release.run(plan, table);
        }
        if (plan.has("history")) {
            History.run(plan, table);
        }
    }

    private void phases() throws IOException {
        Costs small = null;
        if (plan.has("jobs", "growth")) {
            farm.grow(Plan.tenth(plan.hosts()), Plan.tenth(plan.vms()), Plan.tenth(plan.queued()));
            // For the compiler and the database's caches.
            farm.singles(plan.batch());
            farm.array(Plan.tenth(plan.batch()));
            Cpu idle = idle();
            if (plan.has("jobs")) {
                jobs(idle);
            }
            small = plan.has("growth") ? costs(idle, Plan.tenth(plan.queued())) : null;
        }
        farm.grow(plan.hosts(), plan.vms(), plan.queued());
        if (plan.has("size")) {
            size();
        }
        if (plan.has("jobs", "growth", "sizing")) {
            Cpu idle = idle();
            if (plan.has("jobs")) {
                jobs(idle);
            }
            if (plan.has("growth", "sizing")) {
                Costs whole = costs(idle, plan.queued());
                if (small != null) {
                    growth(small, whole);
                }
                if (plan.has("sizing")) {
                    sizing(idle, whole);
                }
            }
        }
        if (plan.has("overload")) {
            Overload.run(farm, plan, table);
        }
        if (plan.has("restart")) {
            restart();
        }
        if (plan.has("accounts")) {
            Accounts.run(farm, plan, table);
        }
        if (plan.has("mix")) {
            Mix.run(farm, plan, table);
        }
    }

    /** Each second. The wait before it lets what the last load left behind die down. */
    private Cpu idle() {
        Waits.sleep(plan.window().dividedBy(2));
        return farm.idle(plan.window()).eachSecond();
    }

    private void size() {
        table.begin("Size");
        table.count("Hosts up", farm.count("host", "up"), plan.hosts());
        table.count("VMs running", farm.count("vm", "running"), plan.vms());
        table.count("Jobs queued", farm.count("job", "queued"), plan.queued());
        double heap = farm.installation.heapMib();
        table.row("Heap after GC", number(heap) + " MiB", "at most 200", heap <= 200);
        readsDuring(AT_ONCE + " placements at a time", AT_ONCE, 50);
        readsDuring("every host freed at once", plan.hosts(), 100);
        doubts();
    }

    private void doubts() {
        table.count("Hosts marked suspect or down so far", farm.hostsDoubted(), 0);
        table.row(
                "Links lost so far",
                farm.fleet.lostLinks.isEmpty() ? "0" : farm.fleet.lostLinks.toString(),
                "0",
                farm.fleet.lostLinks.isEmpty());
    }

    /** Reads are due at fixed times, and timed from then, so that a stall counts for every read that it delays. */
    private void readsDuring(String load, int atOnce, int targetMillis) {
        AtomicBoolean over = new AtomicBoolean();
        int readers = 8;
        long began = System.nanoTime();
        var timings = IntStream.range(0, readers)
                .mapToObj(reader -> Waits.aside(() -> {
                    List<Double> millis = new ArrayList<>();
                    try (Client own = farm.installation.client()) {
                        for (int turn = reader; millis.isEmpty() || !over.get(); turn += readers) {
                            long due = began + turn * READ_EVERY_NANOS;
                            Waits.sleep(Duration.ofNanos(due - System.nanoTime()));
                            own.get(anyObject(turn));
                            millis.add(1000 * Waits.secondsSince(due));
                        }
                    }
                    return millis;
                }))
                .toList();
        Cost cost = farm.dispatch(atOnce, plan.batch());
        over.set(true);
        List<Double> millis =
                timings.stream().flatMap(timing -> timing.join().stream()).toList();
        double p99 = Waits.percentile(millis, 99);
        table.row(
                "One object's read, with " + load,
                "p99 " + number(p99) + " ms, median " + number(Waits.percentile(millis, 50)) + ", of "
                        + number(millis.size()) + "; " + number(cost.rate()) + " placements a second",
                "p99 under " + targetMillis + " ms",
                p99 < targetMillis && cost.rate() > 0);
    }

    private String anyObject(int turn) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        return switch (turn % 3) {
            case 0 -> "/v1/jobs/" + farm.longJobs.get(random.nextInt(farm.longJobs.size()));
            case 1 -> "/v1/vms/" + farm.vms.get(random.nextInt(farm.vms.size()));
            default -> "/v1/hosts/host" + random.nextInt(farm.hosts());
        };
    }

    private void jobs(Cpu idle) {
        table.begin("A job's whole life, on " + number(farm.hosts()) + " hosts");
        table.row(
                "CPU with no work moving",
                parts(idle) + " a second; the rig takes " + number(idle.rig()),
                "at most 100 ms",
                idle.total() <= 100);
        life("Submitted singly", farm.singles(plan.batch()), idle);
        life("In an array", farm.array(plan.batch()), idle);
        doubts();
    }

    private void life(String how, Cost cost, Cpu idle) {
        double net = cost.each(idle).total();
        table.row(
                how + ": CPU, gross",
                parts(cost.each()) + "; the rig takes " + number(cost.each().rig()));
        table.row(how + ": CPU, net of idle", parts(cost.each(idle)), "at most 3 ms", net > 0 && net <= 3);
        table.row(how + ": jobs a second", number(cost.rate()), "at least 1,200", cost.rate() >= 1200);
    }

    private static String parts(Cpu cpu) {
        return number(cpu.total()) + " ms (server " + number(cpu.server()) + ", PostgreSQL " + number(cpu.database())
                + ")";
    }

    private Costs costs(Cpu idle, int queued) {
        Map<String, Double> pages = new LinkedHashMap<>();
        for (String list : List.of("jobs?state=queued&", "vms?", "hosts?")) {
            // No longer than the shortest list, so that a page is the same at both sizes.
            String path = "/v1/" + list + "limit=" + Math.min(100, Plan.tenth(plan.hosts()));
            // Spread out, because a burst of reads measures whatever else that one moment holds.
            List<Double> millis = Stream.generate(() -> {
                        Waits.sleep(Duration.ofMillis(50));
                        return Waits.millisOf(() -> farm.client.get(path));
                    })
                    .limit(4 * plan.window().toSeconds())
                    .toList();
            pages.put(path, Waits.percentile(millis, 50));
        }
        farm.queue(queued + plan.batch() / 2);
        return new Costs(farm.dispatch(AT_ONCE, plan.batch()).each(idle).total(), pages);
    }

    private void growth(Costs small, Costs whole) {
        table.begin("From a tenth of the size to the whole");
        table.growth(
                "CPU for a placement and the end before it, net of idle",
                small.placement(),
                whole.placement(),
                "ms",
                2);
        small.pages()
                .forEach((path, millis) -> table.growth(
                        "`GET " + path + "`",
                        millis,
                        requireNonNull(whole.pages().get(path)),
                        "ms",
                        2));
    }

    private void sizing(Cpu idle, Costs whole) {
        String last = "SELECT max(ordering) FROM event_journal";
        long before = farm.installation.sql(last);
        Cost jobs = farm.singles(Math.max(1, plan.batch() / 2));
        double events = (farm.installation.sql(last) - before) / (double) jobs.count();
        farm.fleet.talk = Fleet.Talk.HEARTBEATS_AND_SAMPLES;
        double withSamples = idle().total();
        farm.fleet.talk = Fleet.Talk.HEARTBEATS;
        double heartbeats = farm.idle(plan.window()).eachSecond().total();
        farm.fleet.talk = Fleet.Talk.EVERYTHING;
        double hosts = farm.hosts();
        table.begin("Sizing: CPU of server and PostgreSQL");
        table.row(
                "One heartbeat, with its share of all timers",
                number(heartbeats / hosts * AgentProtocol.HEARTBEAT.toMillis() * farm.fleet.pace.slowdown()) + " µs");
        table.row(
                "One load sample",
                number((withSamples - heartbeats)
                                / hosts
                                * AgentProtocol.SAMPLE.toMillis()
                                * farm.fleet.pace.slowdown())
                        + " µs");
        table.row("One host's digests", number(1000 * (idle.total() - withSamples) / hosts) + " µs a second");
        table.row("One host in all", number(1000 * idle.total() / hosts) + " µs a second");
        table.row("One placement and the end before it", number(1000 * whole.placement()) + " µs");
        table.row(
                "One event: a job's life over its " + number(events) + " journal rows",
                number(1000 * jobs.each(idle).total() / events) + " µs");
    }

    private void restart() {
        farm.installation.kill();
        Waits.until(Farm.PATIENCE, () -> farm.fleet.linked.get() == 0);
        // Jobs end while the server is away, so that there is work to start as soon as it can.
        int freed = Math.min(plan.batch(), Plan.tenth(plan.hosts()));
        long started = farm.fleet.longJobsStarted.get();
        farm.fleet.endLongJobs(freed, freed);
        long began = System.nanoTime();
        Function<BooleanSupplier, CompletableFuture<Double>> timeTo = condition -> Waits.aside(
                () -> Waits.until(Duration.ofMinutes(3), condition) ? Waits.secondsSince(began) : Double.NaN);
        var back = timeTo.apply(() -> farm.fleet.linked.get() == farm.hosts());
        var first = timeTo.apply(() -> farm.fleet.longJobsStarted.get() > started);
        var all = timeTo.apply(() -> farm.fleet.longJobsStarted.get() >= started + freed);
        farm.installation.start();
        table.begin("Restart after a kill, from the new server's launch");
        table.row("Ready", number(Waits.secondsSince(began)) + " s");
        table.row(
                "All " + number(farm.hosts()) + " agents back",
                number(back.join()) + " s",
                "within 60 s",
                back.join() <= 60);
        table.row("The first queued job starts", number(first.join()) + " s", "within 15 s", first.join() <= 15);
        table.row(
                "All " + number(freed) + " freed hosts have work again",
                number(all.join()) + " s",
                "within 60 s",
                all.join() <= 60);
        table.count("VMs still running", farm.count("vm", "running"), plan.vms());
    }

    private void keepRunning() {
        farm.grow(plan.hosts(), plan.vms(), plan.queued());
        System.err.println(
                "Keeping up the load on process " + farm.installation.pid() + " for an hour, or until interrupted");
        for (long began = System.nanoTime(); Waits.secondsSince(began) < 3600; ) {
            Cost cost = switch (plan.keep()) {
                case "singles" -> farm.singles(plan.batch());
                case "array" -> farm.array(plan.batch());
                case "dispatch" -> {
                    farm.queue(plan.queued());
                    yield farm.dispatch(AT_ONCE, plan.batch());
                }
                default -> {
                    Cost idle = farm.idle(plan.window());
                    yield new Cost((int) plan.window().toSeconds(), idle.seconds(), idle.cpu());
                }
            };
            System.err.println(plan.keep() + ": " + Farm.describe(cost));
        }
    }
}
