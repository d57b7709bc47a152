package dev.drover.it.scale;

import static dev.drover.it.scale.Table.number;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Compares a server that has a long history with the same server before it had one. */
final class History {
    private static final int HELD_JOBS = 100;
    private static final double SAME = 1.25;

    private record Figures(double startSeconds, double heapMib, double qstatMillis) {}

    private History() {}

    static void run(Plan plan, Table table) throws IOException {
        try (Farm farm = new Farm(plan.launcher(), plan.servers(), 0)) {
            farm.grow(1, 0, 0);
            String model = Farm.id(farm.client.post("/v1/jobs", Farm.BRIEF_JOB));
            farm.together(HELD_JOBS, (own, index) -> own.post("/v1/jobs", "{\"command\":[\"true\"],\"held\":true}"));
            if (!farm.await(
                    Farm.PATIENCE,
                    () -> farm.installation.sql("SELECT count(*) FROM catalog WHERE actor = 'job|" + model
                                    + "' AND status = 'succeeded' AND NOT owing")
                            == 1)) {
                throw new IllegalStateException("The job that was to be copied did not finish.");
            }
            Figures without = measure(farm, plan);
            farm.catchUp();
            farm.installation.kill();
            long began = System.nanoTime();
            long last = copy(farm.installation, model, plan.history());
            System.err.println("The history took " + number(Waits.secondsSince(began)) + " s to write");
            Figures with = measure(farm, plan);
            JsonNode copy = farm.client.get("/v1/jobs/" + last).json();
            if (copy.path("id").asLong() != last
                    || !copy.path("state").asText().equals("succeeded")
                    || farm.client
                            .get("/v1/jobs/" + last + "/events")
                            .json()
                            .path("items")
                            .isEmpty()) {
                throw new IllegalStateException("A copy is not a finished job with its events: " + copy);
            }
            table.begin("From no history to " + number(plan.history()) + " finished jobs");
            table.count("Finished jobs added", farm.count("job", "succeeded") - 1, plan.history());
            table.growth("Start-up", without.startSeconds(), with.startSeconds(), "s", SAME);
            table.growth("Heap after GC", without.heapMib(), with.heapMib(), "MiB", SAME);
            table.growth("`qstat` of " + HELD_JOBS + " jobs", without.qstatMillis(), with.qstatMillis(), "ms", SAME);
        }
    }

    private static Figures measure(Farm farm, Plan plan) {
        int rounds = plan.window().toSeconds() < 5 ? 1 : 3;
        List<Double> starts = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            farm.installation.kill();
            starts.add(Waits.millisOf(() -> {
                        farm.installation.start();
                        farm.client.get("/v1/scheduler");
                    })
                    / 1000);
        }
        List<Double> lists = Stream.generate(() -> Waits.millisOf(() -> {
                    if (farm.installation.cli("qstat").orElse("").lines().count() < HELD_JOBS) {
                        throw new IllegalStateException("qstat did not list the held jobs.");
                    }
                }))
                .limit(3L * rounds)
                .toList();
        return new Figures(Waits.percentile(starts, 50), farm.installation.heapMib(), Waits.percentile(lists, 50));
    }

    /** Copies a finished job's rows, dated a day back, and gives the last copy's id. */
    private static long copy(Installation installation, String model, int count) {
        long last = installation.sql("SELECT setval('job_id', nextval('job_id') + " + count + ")");
        long position = installation.sql("SELECT max(position) FROM feed");
        String ids = "generate_series(" + (last - count + 1) + "::bigint, " + last + ") copy";
        UnaryOperator<String> renamed = json -> "replace(replace(" + json + ", '\"id\":\"" + model
                + "\"', '\"id\":\"' || copy || '\"'), '\"job/" + model + "\"', '\"job/' || copy || '\"')";
        Stream.of(
                        """
                INSERT INTO event_journal (persistence_id, sequence_number, writer, write_timestamp, adapter_manifest, event_ser_id, event_ser_manifest, event_payload)
                SELECT 'job|' || copy, sequence_number, writer, write_timestamp - 86400000, adapter_manifest, event_ser_id, event_ser_manifest, convert_to(%s, 'UTF8')
                FROM %s, event_journal WHERE persistence_id = 'job|%s'""".formatted(renamed.apply("convert_from(event_payload, 'UTF8')"), ids, model),
                        """
                INSERT INTO catalog SELECT made.* FROM %s, catalog model, jsonb_populate_record(model, jsonb_build_object(
                    'actor', 'job|' || copy, 'sort_key', lpad(copy::text, 18, '0'), 'state', %s,
                    'finished', model.finished - interval '1 day', 'changed', model.changed - interval '1 day')) made
                WHERE model.actor = 'job|%s'""".formatted(ids, renamed.apply("model.state"), model),
                        """
                INSERT INTO feed (position, kind, id, type, at, status, host, reason, author)
                SELECT %d + row_number() OVER (ORDER BY copy, position), kind, copy::text, type, at - interval '1 day', status, host, reason, author
                FROM %s, feed WHERE kind = 'job' AND id = '%s'""".formatted(position, ids, model))
                // A replica fires no triggers, so the outbox stays empty.
                .map(insert -> Waits.aside(() -> installation.sql("SET session_replication_role = replica; " + insert)))
                .toList()
                .forEach(CompletableFuture::join);
        // As a database of that age would be, and so that neither goes on during the measurement.
        installation.sql("VACUUM ANALYZE");
        installation.sql("CHECKPOINT");
        return last;
    }
}
