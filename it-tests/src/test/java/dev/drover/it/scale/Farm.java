package dev.drover.it.scale;

import static dev.drover.it.scale.Table.number;

import dev.drover.it.scale.Installation.Cpu;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Json;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.host.JoinSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** An installation with its fleet, and the loads that can be put on them. */
final class Farm implements AutoCloseable {
    static final String BRIEF_JOB = "{\"command\":[\"true\"]}";
    /** Each host has one GPU, so these queue as on a full cluster, while other work can pass them. */
    static final String LONG_JOB = "{\"command\":[\"train\"],\"gpus\":1}";

    static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String VM = "{\"disks\":[{\"sizeBytes\":1073741824}]}";
    private static final Duration FILL_PATIENCE = Duration.ofMinutes(5);
    private static final int CLIENTS = 32;

    final Installation installation;
    final Fleet fleet;
    final Client client;
    final List<String> vms = Collections.synchronizedList(new ArrayList<>());
    final List<String> longJobs = Collections.synchronizedList(new ArrayList<>());
    private final HostFacts facts;
    private int hosts;

    /** What some work took. The seconds are NaN if it did not end in time. */
    record Cost(int count, double seconds, Cpu cpu) {
        double rate() {
            return count / seconds;
        }

        Cpu eachSecond() {
            return cpu.times(1 / seconds);
        }

        Cpu each(Cpu idleEachSecond) {
            return cpu.minus(idleEachSecond.times(seconds)).times(1.0 / count);
        }

        Cpu each() {
            return each(new Cpu(0, 0, 0));
        }
    }

    Farm(Path launcher, int servers, int vmsAHost) throws IOException {
        installation = new Installation(launcher, servers);
        fleet = new Fleet(installation.endpoints);
        client = installation.client();
        facts = Machine.facts(vmsAHost);
    }

    int hosts() {
        return hosts;
    }

    /** Goes on with what it has if the server is too slow: the counts then show a miss. */
    void grow(int toHosts, int toVms, int toQueued) {
        step("hosts", toHosts - hosts, () -> join(toHosts));
        step("VMs", toVms - vms.size(), () -> {
            createVms(toVms - vms.size());
            await(PATIENCE, () -> count("vm", "running") >= vms.size());
        });
        step("queued jobs", toQueued - queued(), () -> queue(toQueued));
    }

    void createVms(int count) {
        together(count, (own, index) -> vms.add(id(own.post("/v1/vms", VM))));
    }

    private void step(String what, int count, Runnable work) {
        if (count > 0) {
            System.err.println(number(count) + " more " + what + ": "
                    + describe(measure(count, () -> {
                        work.run();
                        return true;
                    })));
        }
    }

    static String describe(Cost cost) {
        return number(cost.seconds()) + " s, " + number(cost.rate()) + " a second; ms of CPU each: server "
                + number(cost.each().server()) + ", PostgreSQL "
                + number(cost.each().database()) + ", rig " + number(cost.each().rig());
    }

    private void join(int toHosts) {
        int first = hosts;
        String invitation = JoinToken.parse(client.post("/v1/invitations", "{\"hosts\":" + (toHosts - first) + "}")
                        .json()
                        .path("token")
                        .asText())
                .secret();
        together(toHosts - first, () -> new Client(installation.endpoints, invitation), (joiner, index) -> {
            String name = "host" + (first + index);
            String credential = Secrets.next();
            joiner.post(AgentProtocol.joinPath(name), Json.write(new JoinSpec(Secrets.hash(credential))));
            fleet.add(name, credential, facts);
        });
        hosts = toHosts;
        await(FILL_PATIENCE, () -> fleet.linked.get() == hosts);
    }

    private int queued() {
        return longJobs.size() - (int) fleet.longJobsStarted.get();
    }

    /** Until every GPU is taken and so many wait. */
    void queue(int length) {
        int freeGpus = (int) Math.max(0, hosts - count("job", "running") - count("job", "starting"));
        long started = fleet.longJobsStarted.get();
        together(length + freeGpus - queued(), (own, index) -> longJobs.add(id(own.post("/v1/jobs", LONG_JOB))));
        await(PATIENCE, () -> fleet.longJobsStarted.get() >= started + freeGpus);
    }

    long count(String listing, String status) {
        catchUp();
        return installation.sql(
                "SELECT count(*) FROM catalog WHERE listing = '" + listing + "' AND status = '" + status + "'");
    }

    /** A list waits for the catalog to take in all that was written before it. */
    void catchUp() {
        client.get("/v1/vms?limit=1");
    }

    Cost idle(Duration time) {
        return measure(1, () -> {
            Waits.sleep(time);
            return true;
        });
    }

    Cost singles(int count) {
        return briefJobs(count, () -> together(count, (own, index) -> own.post("/v1/jobs", BRIEF_JOB)));
    }

    Cost array(int count) {
        return briefJobs(
                count,
                () -> client.post("/v1/jobs", "{\"command\":[\"true\"],\"array\":{\"indices\":\"1-" + count + "\"}}"));
    }

    Cost briefJobs(int count, Runnable submit) {
        long goal = fleet.briefJobsDone.get() + count;
        return measure(count, () -> {
            submit.run();
            return await(PATIENCE, () -> fleet.briefJobsDone.get() >= goal);
        });
    }

    /** Places so many from the queue, each as a running job ends. */
    Cost dispatch(int atOnce, int count) {
        long goal = fleet.longJobsStarted.get() + count;
        Cost cost = measure(count, () -> {
            fleet.endLongJobs(atOnce, count);
            return await(PATIENCE, () -> fleet.longJobsStarted.get() >= goal);
        });
        fleet.endLongJobs(0, 0);
        return cost;
    }

    Cost measure(int count, BooleanSupplier work) {
        catchUp();
        Cpu before = installation.cpu();
        long began = System.nanoTime();
        boolean done = work.getAsBoolean();
        catchUp();
        return new Cost(
                count,
                done ? Waits.secondsSince(began) : Double.NaN,
                installation.cpu().minus(before));
    }

    boolean await(Duration patience, BooleanSupplier condition) {
        return Waits.until(patience, () -> {
            fleet.check();
            installation.check();
            return condition.getAsBoolean();
        });
    }

    /** Shares the requests among clients, each of which waits for one answer before it asks again. */
    void together(int count, ObjIntConsumer<Client> request) {
        together(count, installation::client, request);
    }

    private void together(int count, Supplier<Client> clients, ObjIntConsumer<Client> request) {
        AtomicInteger next = new AtomicInteger();
        long began = System.nanoTime();
        Stream.generate(() -> Waits.aside(() -> {
                    try (Client own = clients.get()) {
                        for (int index;
                                (index = next.getAndIncrement()) < count
                                        && Waits.secondsSince(began) < FILL_PATIENCE.toSeconds(); ) {
                            request.accept(own, index);
                        }
                        return true;
                    }
                }))
                .limit(CLIENTS)
                .toList()
                .forEach(CompletableFuture::join);
    }

    /** Of a new user. */
    Client clientOf(String user) {
        client.post("/v1/users", Json.write(Map.of("name", user, "role", "user")));
        Answer made = client.post("/v1/tokens", Json.write(Map.of("user", user)));
        return new Client(installation.endpoints, made.json().required("token").asText());
    }

    /** No simulated host ever fails, so each of these is false. */
    long hostsDoubted() {
        catchUp();
        return installation.sql(
                "SELECT count(DISTINCT id) FROM feed WHERE kind = 'host' AND type = 'stateChanged' AND status IN ('suspect', 'down')");
    }

    static String id(Answer created) {
        return created.json().required("id").asText();
    }

    @Override
    public void close() {
        try (installation;
                fleet) {
            client.close();
        }
    }
}
