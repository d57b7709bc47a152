package dev.drover.it.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Servers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Whether each process that ran should have: that often, at that time, on that host, and for that long. */
record RunChecks(Evidence seen) {

    Stream<String> findings() {
        Map<String, JsonNode> listed =
                seen.jobs().stream().collect(Collectors.toMap(Evidence::id, job -> job, (one, again) -> one));
        return Stream.of(
                        seen.runsByJob().values().stream()
                                .flatMap(runs ->
                                        tooOften(runs, listed.get(runs.get(0).job())).stream()),
                        overlapped(),
                        stoppedForNothing(),
                        beforeTheirParents(),
                        overcommitted())
                .flatMap(some -> some);
    }

    private Optional<String> tooOften(List<Run> runs, JsonNode job) {
        Errand errand = seen.errand(runs.get(0).name());
        Work work = errand.work();
        String ran = errand.name() + " ran " + runs.size() + " times, ";
        if (job == null && !seen.mayBeForgotten(seen.told().submits().get(errand.name()))) {
            return Optional.of(errand.name() + " ran as job " + runs.get(0).job() + ", which is not listed");
        } else if (runs.size() > 1 && !work.isRerunnable() && work.retries() == 0) {
            return Optional.of(ran + "and is not rerunnable: " + runs);
        } else if (job != null && runs.size() > job.path("attempt").asInt()) {
            return Optional.of(ran + "which is more than its attempts: " + job + " " + runs);
        }
        long repeatedWhole = runs.subList(0, runs.size() - 1).stream()
                .filter(run -> !mayHaveBeenInterrupted(run))
                .count();
        return work.mayOverlap() || repeatedWhole <= (errand.exitCode() == 0 ? 0 : work.retries())
                ? Optional.empty()
                : Optional.of(ran + "and no interruption or retry explains that: " + runs);
    }

    /** A cancel that the database forgot is an interruption to all who come after. */
    private boolean mayHaveBeenInterrupted(Run run) {
        return seen.faults().mayHaveInterrupted(run)
                || seen.mayBeForgotten(seen.told().cancels().get(run.name()));
    }

    private Stream<String> overlapped() {
        return seen.runs().stream()
                .filter(run -> run.overlapped() && !work(run).mayOverlap())
                .map(run -> run.name() + " had two copies at once: " + run);
    }

    /** This holds even for work that a rewind made the database forget. */
    private Stream<String> stoppedForNothing() {
        return seen.runs().stream()
                .filter(run -> !run.finished()
                        && !work(run).mayOverlap()
                        && !seen.told().cancels().containsKey(run.name())
                        && !seen.faults().mayHaveInterrupted(run))
                .map(run -> run.name() + " was stopped with no cancel or shutdown: " + run);
    }

    private Stream<String> beforeTheirParents() {
        Map<String, List<Run>> byName = seen.runs().stream().collect(Collectors.groupingBy(Run::name));
        return seen.runs().stream()
                .filter(run -> seen.errand(run.name()).parent() != null)
                .flatMap(run -> {
                    Errand parent = seen.errand(seen.errand(run.name()).parent());
                    long done = byName.getOrDefault(parent.name(), List.of()).stream()
                            .filter(earlier ->
                                    earlier.finished() && earlier.end().isBefore(run.start()))
                            .map(Run::job)
                            .distinct()
                            .count();
                    return parent.exitCode() == 0 && done >= parent.work().members()
                            ? Stream.empty()
                            : Stream.of(run.name() + " started though " + parent.name() + " had not succeeded: " + run);
                });
    }

    /**
     * Nobody knows when a killed run ended, so it counts only as it starts. So does one that may have been given up with
     * its silent host, and stopped only after the host's return.
     */
    private Stream<String> overcommitted() {
        List<String> findings = new ArrayList<>();
        Map<String, List<Run>> running = new HashMap<>();
        for (Run run : seen.runs()) {
            List<Run> here = running.computeIfAbsent(run.host(), host -> new ArrayList<>());
            here.removeIf(other -> other.end() == null
                    || !other.end().isAfter(run.start())
                    || (work(other).mayOverlap() && !other.finished()));
            here.add(run);
            long thousandths = here.stream()
                    .mapToLong(other -> Math.round(seen.errand(other.name()).cpus() * 1000))
                    .sum();
            if (thousandths > Servers.CPUS_A_HOST * 1000L) {
                findings.add(run.host() + " was overcommitted at " + run.start() + " by jobs "
                        + here.stream().map(Run::job).toList());
            }
        }
        return findings.stream();
    }

    private Work work(Run run) {
        return seen.errand(run.name()).work();
    }
}
