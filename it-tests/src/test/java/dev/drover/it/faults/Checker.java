package dev.drover.it.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Servers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares what clients were told with the marks that the jobs left, and with what a cluster at rest lists. */
public record Checker(Told told, List<Mark> marks, List<JsonNode> jobs, List<JsonNode> slots, List<JsonNode> hosts) {

    /** Each broken promise, in words. */
    public List<String> findings() {
        return Stream.of(lost(), ranTooOften(), endedWrongly(), overcommitted(), stillHeld())
                .flatMap(some -> some)
                .toList();
    }

    private Stream<String> lost() {
        Map<String, List<String>> ids = jobs.stream()
                .collect(Collectors.groupingBy(
                        Checker::name, Collectors.mapping(job -> job.get("id").asText(), Collectors.toList())));
        return Stream.concat(
                told.acknowledged().entrySet().stream()
                        .filter(given ->
                                !ids.getOrDefault(given.getKey(), List.of()).contains(given.getValue()))
                        .map(given ->
                                given.getKey() + " was acknowledged as job " + given.getValue() + ", and is lost"),
                ids.entrySet().stream()
                        .filter(listed -> listed.getValue().size() > 1)
                        .map(listed -> listed.getKey() + " was submitted under one key, and became jobs "
                                + listed.getValue()));
    }

    private Stream<String> ranTooOften() {
        Map<String, Integer> attempts = jobs.stream()
                .collect(Collectors.toMap(
                        Checker::name, job -> job.path("attempt").asInt(), Math::max));
        return starts().entrySet().stream()
                .filter(ran -> ran.getValue()
                        > (errand(ran.getKey()).rerunnable() ? attempts.getOrDefault(ran.getKey(), 0) : 1))
                .map(ran -> ran.getKey() + " ran " + ran.getValue() + " times, "
                        + (errand(ran.getKey()).rerunnable()
                                ? "which is more than its attempts"
                                : "and is not rerunnable"));
    }

    private Stream<String> endedWrongly() {
        Map<String, Long> starts = starts();
        return jobs.stream()
                .filter(job -> !endedRightly(job, starts.containsKey(name(job))))
                .map(job -> name(job) + " did not end as its client and its marks say: " + job);
    }

    private boolean endedRightly(JsonNode job, boolean ran) {
        Errand errand = errand(name(job));
        String state = job.get("state").asText();
        if (state.equals("cancelled")) {
            return told.cancelAsked().contains(errand.name());
        }
        return ran
                && !told.cancelled().contains(errand.name())
                && state.equals(errand.exitCode() == 0 ? "succeeded" : "failed")
                && job.path("exitCode").asInt(-1) == errand.exitCode();
    }

    private Stream<String> overcommitted() {
        List<String> findings = new ArrayList<>();
        Map<String, Map<String, Errand>> running = new HashMap<>();
        for (Mark mark : marks) {
            Map<String, Errand> here = running.computeIfAbsent(mark.host(), host -> new HashMap<>());
            String run = mark.name() + "/" + mark.process();
            if (!mark.start()) {
                here.remove(run);
                continue;
            }
            here.put(run, errand(mark.name()));
            if (here.values().stream().mapToInt(Errand::cpus).sum() > Servers.CPUS_A_HOST) {
                findings.add(mark.host() + " was overcommitted by " + here.keySet());
            }
        }
        return findings.stream();
    }

    private Stream<String> stillHeld() {
        return Stream.concat(
                slots.stream().filter(slot -> slot.hasNonNull("workload")).map(slot -> "a slot is not free: " + slot),
                hosts.stream()
                        .filter(host -> host.at("/allocated/cpus").asDouble() != 0)
                        .map(host -> "a host's ledger is not empty: " + host));
    }

    private Map<String, Long> starts() {
        return marks.stream().filter(Mark::start).collect(Collectors.groupingBy(Mark::name, Collectors.counting()));
    }

    private Errand errand(String name) {
        return told.submitted().get(name);
    }

    private static String name(JsonNode job) {
        return job.at("/spec/name").asText();
    }

    public String totals() {
        Map<String, Long> starts = starts();
        return "%d jobs submitted, %d acknowledged, %d cancelled; %d ran, %d of them again"
                .formatted(
                        told.submitted().size(),
                        told.acknowledged().size(),
                        told.cancelled().size(),
                        starts.size(),
                        starts.values().stream().filter(count -> count > 1).count());
    }
}
