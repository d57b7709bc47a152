package dev.drover.it.stored;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.drover.it.rig.Api;
import java.util.ArrayList;
import java.util.List;

/** What the API said of a cluster, by path. A later version may add fields and items, but must still say all of it. */
final class Answers {
    private static final List<String> LISTS = List.of(
            "queues",
            "quotas",
            "users",
            "images",
            "networks",
            "networks/lan/addresses",
            "accounts",
            "usage?by=account&account=physics",
            "reservations",
            "resources",
            "volumes",
            "firewalls",
            "templates",
            "policies",
            "leases",
            "settings",
            "audit",
            "vms/kept/snapshots",
            "jobs?array=sweep&limit=3");

    /** What a host says afresh, or what the next start rightly changes. */
    private static final List<String> FLEETING = List.of(
            "observedAt", "position", "next", "recentCpuHours", "recentHours", "recentHoursByUser", "spentHours");

    private Answers() {}

    static ObjectNode record(Api api) {
        List<String> paths = new ArrayList<>(LISTS);
        for (String kind : List.of("jobs", "vms")) {
            paths.add(kind);
            for (String id : api.column("/v1/" + kind, "id")) {
                paths.add(kind + "/" + id);
                paths.add(kind + "/" + id + "/events?limit=20");
            }
        }
        ObjectNode answers = JsonNodeFactory.instance.objectNode();
        for (String path : paths) {
            JsonNode answer = api.get("/v1/" + path);
            FLEETING.forEach(field -> answer.findParents(field).forEach(parent -> ((ObjectNode) parent).remove(field)));
            answers.set("/v1/" + path, answer);
        }
        return answers;
    }

    /** Each recorded value that the API no longer gives. */
    static List<String> changed(JsonNode recorded, Api api) {
        List<String> changes = new ArrayList<>();
        recorded.properties()
                .forEach(
                        answer -> compare(answer.getKey() + " ", answer.getValue(), api.get(answer.getKey()), changes));
        return changes;
    }

    private static void compare(String where, JsonNode was, JsonNode is, List<String> changes) {
        if (was.isObject()) {
            was.properties()
                    .forEach(field ->
                            compare(where + "." + field.getKey(), field.getValue(), is.path(field.getKey()), changes));
        } else if (was.isArray()) {
            for (int index = 0; index < was.size(); index++) {
                compare(where + "[" + index + "]", was.get(index), is.path(index), changes);
            }
        } else if (!was.equals(is)) {
            changes.add(where + " was " + was + " and is " + (is.isMissingNode() ? "missing" : is));
        }
    }
}
