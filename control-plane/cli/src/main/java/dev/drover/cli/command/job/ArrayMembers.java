package dev.drover.cli.command.job;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.terminal.Failure;
import java.util.List;
import java.util.function.Function;

/** What applies only to a running job is passed on from an array to its members. */
public final class ArrayMembers {
    private ArrayMembers() {}

    /** The ids of those that are running or suspended. None for a job that is no array. */
    private static List<String> running(Client client, Document job) {
        return !job.has("counts")
                ? List.of()
                : client
                        .list(Request.get("jobs")
                                .query("array", job.text("id"))
                                .query("state", "starting,running,suspended")
                                .query("brief", true))
                        .stream()
                        .map(member -> member.text("id"))
                        .toList();
    }

    /** A new walltime is for those that run too. */
    public static Document alter(Client client, String id, Document change) {
        Document altered = client.send(Request.post("jobs", id, "alter").body(change));
        if (change.has("walltimeSeconds")) {
            each(
                    client,
                    altered,
                    member -> Request.post("jobs", member, "alter")
                            .body(Document.empty().with("walltimeSeconds", change.number("walltimeSeconds"))));
        }
        return altered;
    }

    static void each(Client client, Document array, Function<String, Request> request) {
        for (String member : running(client, array)) {
            try {
                client.send(request.apply(member));
            } catch (Failure e) {
                // It may have ended meanwhile.
                if (!"wrong-state".equals(e.code())) {
                    throw e;
                }
            }
        }
    }
}
