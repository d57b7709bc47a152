package dev.drover.it.scale;

import dev.drover.protocol.Json;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Compares a job's cost with accounts and reservations against that of the same users' jobs without, measured before and after. */
final class Accounts {
    private static final int ACCOUNTS = 500;
    private static final int DEPARTMENTS = 20;
    private static final int RESERVATIONS = 50;

    private Accounts() {}

    static void run(Farm farm, Plan plan, Table table) {
        int accounts = Math.min(ACCOUNTS, 3 * plan.hosts());
        int reservations = Math.min(RESERVATIONS, plan.hosts() / 3);
        List<Client> clients = IntStream.range(0, accounts)
                .mapToObj(user -> farm.clientOf("member" + user))
                .toList();
        try {
            // The server may just have been restarted.
            farm.singles(2 * plan.batch());
            double before = costOfAJob(farm, plan, clients);
            IntStream.range(0, accounts).forEach(number -> addAccount(farm, number));
            IntStream.range(0, reservations).forEach(number -> addReservation(farm, number));
            double shared = costOfAJob(farm, plan, clients);
            IntStream.range(0, reservations).forEach(number -> farm.client.delete("/v1/reservations/r" + number));
            IntStream.range(0, accounts)
                    .forEach(number -> farm.client.delete("/v1/accounts/a" + (accounts - 1 - number)));
            double after = costOfAJob(farm, plan, clients);

            table.begin(accounts + " users, each with a job waiting; and with " + accounts + " accounts and "
                    + reservations + " reservations");
            table.row(
                    "A job's gross CPU without them, before and after",
                    Table.number(before) + " and " + Table.number(after) + " ms");
            table.growth("A job's gross CPU, without and with them", (before + after) / 2, shared, "ms", 1.25);
        } finally {
            clients.forEach(Client::close);
        }
    }

    private static void addAccount(Farm farm, int number) {
        Map<String, Object> account = new HashMap<>(Map.of(
                "name",
                "a" + number,
                "share",
                1 + number % 7,
                "members",
                List.of("member" + number),
                "budgetHours",
                1e6,
                "limits",
                Map.of("cpus", 10_000)));
        if (number >= DEPARTMENTS) {
            account.put("parent", "a" + number % DEPARTMENTS);
        }
        farm.client.post("/v1/accounts", Json.write(account));
    }

    /** Each has two hosts or some CPUs, and half of them are in force. */
    private static void addReservation(Farm farm, int number) {
        Map<String, Object> reservation = new HashMap<>(Map.of(
                "name",
                "r" + number,
                "start",
                Instant.now().plusSeconds(number % 2 * 86_400L).toString(),
                "durationSeconds",
                7200,
                "repeat",
                "weekly"));
        reservation.putAll(
                number % 4 < 2
                        ? Map.of("hosts", List.of("host" + 2 * number, "host" + (2 * number + 1)), "maintenance", true)
                        : Map.of("cpus", 8, "accounts", List.of("a" + number)));
        farm.client.post("/v1/reservations", Json.write(reservation));
    }

    /** In milliseconds, after a batch that warms the server up. */
    private static double costOfAJob(Farm farm, Plan plan, List<Client> clients) {
        List<String> waiting = clients.stream()
                .map(client -> Farm.id(submit(client, "train", 1)))
                .toList();
        Supplier<Farm.Cost> batch = () -> farm.briefJobs(
                plan.batch(),
                () -> farm.together(
                        plan.batch(), (own, index) -> submit(clients.get(index % clients.size()), "true", 0)));
        var unused = batch.get();
        double cost = (batch.get().each().total() + batch.get().each().total()) / 2;
        waiting.forEach(job -> farm.client.post("/v1/jobs/" + job + "/cancel", ""));
        return cost;
    }

    /** With a GPU it joins the queue, and without one it passes. */
    private static Answer submit(Client client, String command, int gpus) {
        synchronized (client) {
            return client.post(
                    "/v1/jobs", Json.write(Map.of("command", List.of(command), "gpus", gpus, "walltimeSeconds", 3600)));
        }
    }
}
