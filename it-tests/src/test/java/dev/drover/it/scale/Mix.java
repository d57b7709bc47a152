package dev.drover.it.scale;

import static dev.drover.it.scale.Table.number;

import dev.drover.it.scale.Farm.Cost;
import dev.drover.it.scale.Installation.Cpu;
import dev.drover.protocol.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Compares a job's cost on a site as they really are with that of one user's identical jobs. */
final class Mix {
    private static final int USERS = 200;
    private static final int SHAPES_A_USER = 10;
    private static final Map<String, String> ENVIRONMENT = Map.of("MODULES", "m".repeat(30_000));
    private static final List<String> RANKS = List.of("TARGET.Cpus", "-TARGET.Cpus", "TARGET.Memory");

    private Mix() {}

    static void run(Farm farm, Plan plan, Table table) {
        // The server may just have been restarted.
        farm.singles(3 * plan.batch());
        Cpu plainIdle = farm.idle(plan.window()).eachSecond();
        Cost plain = farm.singles(plan.batch());
        farm.client.put("/v1/policies/default", "{\"preset\":\"desktop\"}");
        int users = Math.min(USERS, plan.hosts());
        List<Client> clients = IntStream.range(0, users)
                .mapToObj(user -> farm.clientOf("user" + user))
                .toList();
        try {
            farm.together(users * SHAPES_A_USER, (own, index) -> submit(clients, index, "train", 1));
            Waits.sleep(plan.window());
            Cost idle = farm.idle(plan.window());
            Cost mixed = farm.briefJobs(
                    plan.batch(), () -> farm.together(plan.batch(), (own, index) -> submit(clients, index, "true", 0)));
            table.begin(users + " users, " + number((long) users * SHAPES_A_USER)
                    + " shapes, ranks, environments and a policy");
            table.row("CPU with no work moving", number(idle.eachSecond().total()) + " ms a second");
            table.row("Jobs a second", number(mixed.rate()));
            table.growth(
                    "A job's gross CPU, plain and mixed",
                    plain.each().total(),
                    mixed.each().total(),
                    "ms",
                    2);
            table.growth(
                    "The same net of idle, which holds the policy's evaluations",
                    plain.each(plainIdle).total(),
                    mixed.each(idle.eachSecond()).total(),
                    "ms",
                    2);
        } finally {
            clients.forEach(Client::close);
        }
    }

    /** With a GPU it joins the queue, and without one it passes. */
    private static void submit(List<Client> clients, int index, String command, int gpus) {
        int shape = index / clients.size() % SHAPES_A_USER;
        String spec = Json.write(Map.of(
                "command",
                List.of(command),
                "gpus",
                gpus,
                "memoryBytes",
                (shape + 1L) << 28,
                "rank",
                RANKS.get(shape % RANKS.size()),
                "env",
                ENVIRONMENT));
        Client client = clients.get(index % clients.size());
        synchronized (client) {
            client.post("/v1/jobs", spec);
        }
    }
}
