package dev.drover.cli.torque;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the jobs that Torque would list: those that have not ended, or have only just. No host is asked. */
record Listing(Client client, boolean brief, boolean members) {
    /** {@code users} is Torque's list, such as {@code ann,bob@login1}. */
    List<TorqueJob> all(@Nullable String queue, @Nullable String users) {
        if (queue != null) {
            requireQueue(queue);
        }
        List<String> owners = owners(users);
        return client
                .list(request().query("queue", queue).query("owner", owners.size() == 1 ? owners.get(0) : null))
                .stream()
                .flatMap(job -> expanded(job).stream())
                .filter(job -> owners.isEmpty() || owners.contains(job.job().text("owner")))
                .toList();
    }

    static List<String> owners(@Nullable String users) {
        return users == null
                ? List.of()
                : Stream.of(users.split(",", -1))
                        .map(user -> user.replaceFirst("@.*", ""))
                        .toList();
    }

    List<TorqueJob> one(String id) {
        Document job = client.send(Request.get("jobs", id));
        if (new TorqueJob(job).isForgotten()) {
            throw TorqueStatus.unknownJob(id);
        }
        return expanded(job);
    }

    Document requireQueue(String name) {
        try {
            return client.send(Request.get("queues", name));
        } catch (Failure e) {
            throw "not-found".equals(e.code())
                    ? Failure.refused("unknown-queue", "Unknown queue " + Checks.shortened(name) + ". See qstat -q.")
                    : e;
        }
    }

    private Request request() {
        return Request.get("jobs")
                .query("finishedWithinSeconds", TorqueJob.KEPT_SECONDS)
                .query("brief", brief);
    }

    private List<TorqueJob> expanded(Document job) {
        return members && job.has("counts")
                ? client.list(request().query("array", job.text("id")).query("unplaced", true)).stream()
                        .map(TorqueJob::new)
                        .toList()
                : List.of(new TorqueJob(job));
    }

    /** A list leaves out what running jobs have used so far. Their slots have it, as last heard. */
    List<TorqueJob> withUsage(List<TorqueJob> jobs) {
        if (jobs.stream()
                .noneMatch(job -> job.job().has("slot")
                        && !job.job().has("finishedAt")
                        && !job.job().has("usage"))) {
            return jobs;
        }
        Map<String, Document> used = new HashMap<>();
        for (Document slot : client.list(Request.get("slots"))) {
            if (slot.has("cpuSeconds")) {
                used.merge(
                        slot.text("workload"),
                        slot,
                        (one, other) -> one.with("cpuSeconds", one.real("cpuSeconds") + other.real("cpuSeconds")));
            }
        }
        return jobs.stream()
                .map(job -> job.job().has("usage")
                        ? job
                        : new TorqueJob(job.job()
                                .with("usage", used.get("job/" + job.job().text("id")))))
                .toList();
    }
}
