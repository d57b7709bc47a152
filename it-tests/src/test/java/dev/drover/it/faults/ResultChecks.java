package dev.drover.it.faults;

import static dev.drover.it.faults.Evidence.id;
import static dev.drover.it.faults.Evidence.name;
import static dev.drover.it.faults.Evidence.state;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Whether the result that is listed for each job is what happened to it. */
final class ResultChecks {
    private final Evidence seen;
    private final Map<String, List<Run>> runs;
    private final Map<String, List<JsonNode>> listed;

    ResultChecks(Evidence seen) {
        this.seen = seen;
        runs = seen.runsByJob();
        listed = seen.jobs().stream().collect(Collectors.groupingBy(Evidence::name));
    }

    Stream<String> findings() {
        return seen.jobs().stream()
                .flatMap(job -> Stream.ofNullable(wrong(job, seen.errand(name(job))))
                        .map(why -> name(job) + " " + why + ": " + job + " " + runs(job)));
    }

    /** What is wrong with its result, or null. */
    private String wrong(JsonNode job, Errand errand) {
        Told.Call cancel = seen.told().cancels().get(errand.name());
        if (!state(job).matches("succeeded|failed|cancelled")) {
            return "never ended";
        } else if (state(job).equals("cancelled")) {
            return cancel != null || (errand.parent() != null && !allSucceeded(errand.parent()))
                    ? null
                    : "was cancelled, and nobody asked for that";
        } else if (cancel != null && cancel.id() != null && !seen.mayBeForgotten(cancel) && !Evidence.isMember(job)) {
            return "is not cancelled, though its client was told so";
        } else if (Evidence.isArray(job)) {
            return state(job).equals("succeeded") == membersSucceeded(errand) ? null : "did not end as its members did";
        } else if (state(job).equals("succeeded")) {
            return wrongSuccess(job, errand);
        } else if (seen.mayBeForgotten(cancel)) {
            return null;
        }
        return Evidence.wasInterrupted(job) ? wrongInterruption(job, errand) : wrongFailure(job, errand);
    }

    private String wrongSuccess(JsonNode job, Errand errand) {
        if (finishedRun(job, errand).isEmpty()) {
            return "succeeded, and did not finish";
        } else if (errand.exitCode() != 0 || job.path("exitCode").asInt(-1) != 0) {
            return "succeeded, and did not exit 0";
        }
        return wrongOutputs(job, errand);
    }

    private String wrongFailure(JsonNode job, Errand errand) {
        // A job that a host reports after a rewind is listed again. Its inputs, which came with it, are gone.
        if (job.path("reason").asText().startsWith("cannot get its input files")
                && seen.mayBeForgotten(seen.told().submits().get(Evidence.name(job)))) {
            return null;
        }
        if (finishedRun(job, errand).isEmpty()
                || errand.exitCode() == 0
                || job.path("exitCode").asInt(-1) != errand.exitCode()) {
            return "failed, and not by its own exit status";
        }
        return hasRetriesLeft(job, errand) ? "failed with retries left" : wrongOutputs(job, errand);
    }

    private String wrongInterruption(JsonNode job, Errand errand) {
        // It may have been ended before it could leave a mark.
        boolean excused = runs(job).size() < job.path("attempt").asInt()
                ? seen.faults()
                        .shutDown(
                                job.path("host").asText(), new Span(time(job, "submittedAt"), time(job, "finishedAt")))
                : runs(job).stream().anyMatch(seen.faults()::mayHaveInterrupted);
        if (!excused) {
            return "was interrupted, and its host was not shut down";
        }
        return errand.work().isRerunnable() || hasRetriesLeft(job, errand)
                ? "was interrupted, and not queued again"
                : null;
    }

    private String wrongOutputs(JsonNode job, Errand errand) {
        return !errand.work().movesFiles()
                        || seen.outputs().getOrDefault(id(job), "").contains(errand.result())
                        || finishedRun(job, errand)
                                .filter(seen.faults()::mayHaveErasedOutputsOf)
                                .isPresent()
                ? null
                : "ended, and its output did not come back";
    }

    /** The run that its result must be from. A copy that was given up may start after the one that counts. */
    private Optional<Run> finishedRun(JsonNode job, Errand errand) {
        List<Run> all = runs(job);
        return all.stream()
                .skip(errand.work().mayOverlap() ? 0 : Math.max(0, all.size() - 1))
                .filter(run ->
                        run.finished() && run.host().equals(job.path("host").asText()))
                .findFirst();
    }

    private static boolean hasRetriesLeft(JsonNode job, Errand errand) {
        return job.path("attempt").asInt() <= errand.work().retries();
    }

    private boolean allSucceeded(String name) {
        return listed.getOrDefault(name, List.of()).stream()
                .allMatch(job -> state(job).equals("succeeded"));
    }

    private boolean membersSucceeded(Errand array) {
        return array.work().members()
                == listed.get(array.name()).stream()
                        .filter(job -> Evidence.isMember(job) && state(job).equals("succeeded"))
                        .count();
    }

    private List<Run> runs(JsonNode job) {
        return runs.getOrDefault(id(job), List.of());
    }

    private static Instant time(JsonNode job, String field) {
        return Instant.parse(job.get(field).asText());
    }
}
