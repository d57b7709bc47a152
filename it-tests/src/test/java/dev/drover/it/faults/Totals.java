package dev.drover.it.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a fault run did, by kind of fault and of work. */
public record Totals(Evidence seen) {
    private static final String ROW = "%-16s%10s%13s%10s%10s%7s%10s%12s%7s%10s%10s";

    public String text() {
        List<String> lines = new ArrayList<>();
        seen.faults().counts().forEach((kind, count) -> lines.add("%5d  %s".formatted(count, kind)));
        lines.add("%5d  faults in all".formatted(seen.faults().total()));
        lines.add(ROW.formatted(
                "Jobs",
                "submitted",
                "acknowledged",
                "forgotten",
                "processes",
                "again",
                "cut short",
                "interrupted",
                "failed",
                "cancelled",
                "succeeded"));
        Stream.of(Work.values()).map(work -> row(work.words, work::equals)).forEach(lines::add);
        lines.add(row("all", work -> true));
        lines.add("VMs: %d asked for, %d listed, %d deleted; %d QEMUs seen"
                .formatted(
                        seen.told().creates().size(),
                        seen.vms().size(),
                        seen.vms().stream()
                                .filter(vm -> Evidence.state(vm).equals("deleted"))
                                .count(),
                        seen.qemus().size()));
        return String.join("\n", lines);
    }

    /** From the processes on, an array counts as its members. */
    private String row(String title, Predicate<Work> kinds) {
        Predicate<String> named = name -> kinds.test(seen.errand(name).work());
        List<String> acknowledged = seen.told().submits().entrySet().stream()
                .filter(call -> named.test(call.getKey()) && call.getValue().id() != null)
                .map(call -> call.getValue().id())
                .toList();
        Set<String> listed = seen.jobs().stream().map(Evidence::id).collect(Collectors.toSet());
        List<Run> runs =
                seen.runs().stream().filter(run -> named.test(run.name())).toList();
        Map<String, Long> ends = seen.jobs().stream()
                .filter(job -> named.test(Evidence.name(job)) && !Evidence.isArray(job))
                .collect(Collectors.groupingBy(
                        job -> Evidence.wasInterrupted(job) ? "interrupted" : Evidence.state(job),
                        Collectors.counting()));
        return ROW.formatted(
                title,
                seen.told().errands().keySet().stream().filter(named).count(),
                acknowledged.size(),
                acknowledged.stream().filter(id -> !listed.contains(id)).count(),
                runs.size(),
                runs.size() - runs.stream().map(Run::job).distinct().count(),
                runs.stream().filter(run -> !run.finished()).count(),
                ends.getOrDefault("interrupted", 0L),
                ends.getOrDefault("failed", 0L),
                ends.getOrDefault("cancelled", 0L),
                ends.getOrDefault("succeeded", 0L));
    }
}
