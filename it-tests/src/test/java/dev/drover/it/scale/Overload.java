package dev.drover.it.scale;

import static dev.drover.it.scale.Table.number;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** Offers twice the submissions that the server can take. */
final class Overload {
    private static final String JOB = "{\"name\":\"flood\",\"command\":[\"train\"],\"gpus\":1}";

    private Overload() {}

    static void run(Farm farm, Plan plan, Table table) throws IOException {
        double capacity = farm.measure(plan.batch(), () -> {
                    farm.together(
                            plan.batch(),
                            (own, index) -> farm.longJobs.add(Farm.id(own.post("/v1/jobs", Farm.LONG_JOB))));
                    return true;
                })
                .rate();
        long doubted = farm.hostsDoubted();
        Duration time = plan.window().multipliedBy(2);
        AtomicBoolean over = new AtomicBoolean();
        var commands = Waits.aside(() -> {
            List<Optional<String>> outputs = new ArrayList<>();
            do {
                outputs.add(farm.installation.cli("job", "submit", "--name", "flood", "--gpus", "1", "--", "train"));
            } while (!Waits.until(Duration.ofSeconds(2), over::get));
            return outputs;
        });
        Flood flood = new Flood();
        try {
            flood.run(farm.installation, JOB, 2 * capacity, time);
        } finally {
            over.set(true);
        }
        List<String> byCli = commands.join().stream()
                .flatMap(Optional::stream)
                .map(String::strip)
                .toList();
        Set<String> lost = new HashSet<>(flood.acknowledged);
        lost.addAll(byCli);
        farm.longJobs.addAll(lost);
        for (String cursor = ""; cursor != null; ) {
            JsonNode page = farm.client
                    .get("/v1/jobs?name=flood&brief=true&limit=5000" + cursor)
                    .json();
            page.path("items").forEach(job -> lost.remove(job.path("id").asText()));
            cursor = page.has("next") ? "&cursor=" + page.path("next").asText() : null;
        }

        int created = flood.acknowledged.size();
        int tooMany = flood.statuses.getOrDefault(429, 0);
        int unavailable = flood.statuses.getOrDefault(503, 0);
        table.begin("Overload");
        table.row(
                "Submissions a second: taken, then offered for " + time.toSeconds() + " s",
                number(capacity) + ", " + number(2 * capacity));
        table.row(
                "Answered 201, 429, 503",
                number(created) + "; " + number(tooMany) + "; " + number(unavailable),
                "some refused",
                tooMany + unavailable > 0);
        if (!flood.answerMillis.isEmpty()) {
            table.row(
                    "Time to an answer: median, p99",
                    number(Waits.percentile(flood.answerMillis, 50)) + ", "
                            + number(Waits.percentile(flood.answerMillis, 99)) + " ms");
        }
        table.count("Refusals without Retry-After", flood.withoutRetryAfter, 0);
        table.count(
                "Other answers, or none",
                flood.answerMillis.size() - created - tooMany - unavailable + flood.unanswered,
                0);
        table.row("Not sent, with every connection waiting", number(flood.unsent));
        table.count(
                "Submissions by the CLI that succeeded meanwhile",
                byCli.size(),
                commands.join().size());
        table.count("Acknowledged jobs not found afterwards", lost.size(), 0);
        table.count("More hosts marked suspect or down", farm.hostsDoubted() - doubted, 0);
    }
}
