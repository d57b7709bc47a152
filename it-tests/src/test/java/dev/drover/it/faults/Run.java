package dev.drover.it.faults;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * One process of an {@link Errand}, as its own marks tell it.
 *
 * @param job the id that it ran under, such as 41 or 41.3
 * @param overlapped another copy of that job was alive as it started
 * @param end null if it was killed, or is still running
 * @param finished it did all its work
 */
public record Run(
        String name,
        String job,
        long pid,
        String host,
        Instant start,
        boolean overlapped,
        Instant end,
        boolean finished) {

    /** In the order of their starts. A mark is {@code WHAT NAME JOB PID HOST SECONDS}. */
    static List<Run> read(Stream<String> marks, UnaryOperator<String> hostNames) {
        Map<List<String>, Run> runs = new LinkedHashMap<>();
        marks.map(line -> List.of(line.split(" ", -1))).forEach(mark -> {
            String what = mark.get(0);
            Instant at = Instant.EPOCH.plus(Duration.parse("PT" + mark.get(5) + "S"));
            Run begun = new Run(
                    mark.get(1),
                    mark.get(2),
                    Long.parseLong(mark.get(3)),
                    hostNames.apply(mark.get(4)),
                    at,
                    what.equals("overlapped"),
                    null,
                    false);
            runs.merge(mark.subList(1, 5), begun, (run, later) -> run.ended(at, what.equals("finished")));
        });
        return List.copyOf(runs.values());
    }

    private Run ended(Instant at, boolean whole) {
        return new Run(name, job, pid, host, start, overlapped, at, whole);
    }

    /** The id that its client was given: for a member, its array's. */
    String submittedAs() {
        return job.replaceFirst("\\..*", "");
    }
}
