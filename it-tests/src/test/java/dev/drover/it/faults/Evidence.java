package dev.drover.it.faults;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * All that the {@link Checker} goes by: what clients were told, what was done to the cluster, what truly ran, and what the
 * cluster lists once it is at rest.
 *
 * @param jobs with arrays, and their members
 * @param outputs what came back from each job that moves files, by its id
 */
public record Evidence(
        Told told,
        Faults faults,
        List<Run> runs,
        List<Qemus.Seen> qemus,
        List<JsonNode> jobs,
        Map<String, String> outputs,
        List<JsonNode> vms,
        List<JsonNode> slots,
        List<JsonNode> hosts) {

    Errand errand(String name) {
        return told.errands().get(name);
    }

    Map<String, List<Run>> runsByJob() {
        return runs.stream().collect(Collectors.groupingBy(Run::job, LinkedHashMap::new, Collectors.toList()));
    }

    boolean mayBeForgotten(Told.Call call) {
        return call != null && faults.mayHaveErased(call.span());
    }

    static String id(JsonNode listed) {
        return listed.get("id").asText();
    }

    static String name(JsonNode listed) {
        return listed.at("/spec/name").asText();
    }

    static String state(JsonNode listed) {
        return listed.get("state").asText();
    }

    static boolean isArray(JsonNode job) {
        return job.hasNonNull("counts");
    }

    static boolean isMember(JsonNode job) {
        return id(job).contains(".");
    }

    static boolean wasInterrupted(JsonNode job) {
        return state(job).equals("failed") && job.path("reason").asText().matches("(?s)(interrupted|lost): .*");
    }
}
