package dev.drover.cli.condor;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.EventLog;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The submitting machine's part of HTCondor's log of events. A host that shares the file adds each start and end itself. */
public final class EventLogs {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneId.systemDefault());

    private EventLogs() {}

    /** For a job, or for each member of an array. */
    public static void submitted(Document job, Terminal terminal) {
        Document spec = job.object("spec");
        if (!spec.has("eventLog")) {
            return;
        }
        Map<String, StringBuilder> logs = new LinkedHashMap<>();
        BiConsumer<String, String> add = (path, id) -> logs.computeIfAbsent(path, first -> new StringBuilder())
                .append(event(
                        "000",
                        id,
                        job.time("submittedAt"),
                        "Job submitted from host: <" + Environment.hostName() + ">"));
        Document array = spec.object("array");
        if (spec.has("array")) {
            ArrayIndices.parse(array.text("indices"))
                    .from(0)
                    .forEach(index -> add.accept(
                            requireNonNullElse(
                                    array.object("variations")
                                            .object(Integer.toString(index))
                                            .find("eventLog"),
                                    spec.text("eventLog")),
                            job.text("id") + "." + index));
        } else {
            add.accept(spec.text("eventLog"), job.text("id"));
        }
        logs.forEach((path, events) -> append(path, events.toString(), terminal));
    }

    /** For jobs that have ended, unless their hosts have logged that. */
    public static void ended(List<Document> jobs, Terminal terminal) {
        jobs.stream()
                .filter(job -> job.object("spec").has("eventLog")
                        && job.has("exitCode")
                        && !job.text("state").equals("cancelled"))
                .collect(Collectors.groupingBy(job -> job.object("spec").text("eventLog")))
                .forEach((path, some) -> {
                    Set<String> logged = eventsIn(path);
                    append(
                            path,
                            some.stream()
                                    .filter(job -> !logged.contains("005 (" + EventLog.job(job.text("id"))))
                                    .map(job -> (logged.contains("001 (" + EventLog.job(job.text("id")))
                                                    ? ""
                                                    : event(
                                                            "001",
                                                            job.text("id"),
                                                            job.time("startedAt"),
                                                            "Job executing on host: <" + job.text("host") + ">"))
                                            + end(job))
                                    .collect(Collectors.joining()),
                            terminal);
                });
    }

    /** Each as its code and its job. */
    private static Set<String> eventsIn(String path) {
        try (Stream<String> lines = Files.lines(Path.of(path), StandardCharsets.ISO_8859_1)) {
            return lines.filter(line -> line.startsWith("00") && line.contains(")"))
                    .map(line -> line.substring(0, line.indexOf(')')))
                    .collect(Collectors.toSet());
        } catch (IOException e) {
            return Set.of();
        }
    }

    private static String end(Document job) {
        long seconds = job.object("usage").number("cpuSeconds");
        String used = String.format(
                Locale.ROOT,
                "%n\t\tUsr %d %02d:%02d:%02d, Sys 0 00:00:00  -  ",
                seconds / 86_400,
                seconds / 3600 % 24,
                seconds / 60 % 60,
                seconds % 60);
        String none = "\n\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  ";
        String how = job.has("signal")
                ? "(0) Abnormal termination (signal " + job.text("signal") + ")\n\t(0) No core file"
                : "(1) Normal termination (return value " + job.text("exitCode") + ")";
        return event(
                "005",
                job.text("id"),
                job.time("finishedAt"),
                "Job terminated.\n\t" + how + used + "Run Remote Usage" + none + "Run Local Usage" + used
                        + "Total Remote Usage" + none + "Total Local Usage");
    }

    private static String event(String code, String id, @Nullable Instant at, String words) {
        return code + " (" + EventLog.job(id) + ") " + TIME.format(requireNonNullElse(at, Instant.now())) + " " + words
                + "\n...\n";
    }

    private static void append(String path, String events, Terminal terminal) {
        try {
            Files.writeString(Path.of(path), events, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            terminal.warn("Cannot write the job's log: " + Failure.describe(e) + ". See drover job events instead.");
        }
    }
}
