package dev.drover.cli.condor;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.reading.Warnings;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.BatchSystem;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Goes through a submit file's statements in order. */
public final class SubmitFile {
    private static final Pattern SETTING = Pattern.compile("(\\+?[\\p{L}\\w.]++)\\s*+(@?=)\\s*+(.*)", Pattern.DOTALL);
    private static final Pattern STATEMENT =
            Pattern.compile("(?is)(queue|if|elif|else|endif|include|error|warning)\\b\\s*+(.*)");
    private static final Pattern TELLING =
            Pattern.compile("(?im)^[ \t]*+(queue(?:[ \t]++[^=\n]*+)?$|(?:executable|universe)[ \t]++=)");
    private static final int MOST_INCLUDES = 100;

    private final Environment environment;
    private final Warnings warnings;
    private final Macros macros;
    private final Cluster cluster;
    private final Proc.Shared shared;
    private final Set<Directive> sinceQueue = new LinkedHashSet<>();
    private int includes;
    private int jobs;
    private int lastQueue;

    private SubmitFile(Document options, Environment environment, Warnings warnings) {
        this.environment = environment;
        this.warnings = warnings;
        macros = new Macros(environment);
        cluster = new Cluster(options);
        shared = new Proc.Shared(
                environment, environment.origin(BatchSystem.HTCONDOR), new HashMap<>(), new HashSet<>(), warnings);
    }

    public static boolean looksLikeOne(SpecFile file) {
        if (file.script().startsWith("#!")) {
            return file.script().lines().findFirst().orElseThrow().contains("condor_submit");
        }
        return file.name().matches("(?i).*\\.(sub|submit|condor)")
                ? !file.text().contains("#PBS")
                : TELLING.matcher(file.text()).find();
    }

    /** The specs to post, each with the options laid over it. */
    public static List<Document> read(SpecFile file, Document options, Environment environment, Warnings warnings) {
        SubmitFile reader = new SubmitFile(options, environment, warnings);
        reader.macros.define(new Directive("SUBMIT_FILE", file.name(), 0));
        reader.macros.value("SUBMIT_FILE");
        reader.run(new Lines(file.text(), 0));
        if (reader.jobs == 0) {
            throw new Fault(
                    reader.lastQueue,
                    reader.lastQueue == 0
                            ? "There is no queue statement, so no job. Add a line that says queue."
                            : "The queue statement makes no job. Check its count and its list.");
        }
        reader.sinceQueue.forEach(late -> warnings.ignored(late, "it follows the last queue statement"));
        reader.macros.unused().stream()
                .filter(setting -> !reader.sinceQueue.contains(setting))
                .limit(200)
                .forEach(setting -> warnings.ignored(setting, "Drover knows no such command, and no macro uses it"));
        return reader.cluster.specs();
    }

    /** For each if that is open: whether one of its branches is being read, or has been. */
    private enum Branch {
        TAKEN,
        AWAITED,
        OVER
    }

    private void run(Lines lines) {
        Deque<Branch> open = new ArrayDeque<>();
        int lastIf = 0;
        for (ScriptHead.Line line = lines.next(); line != null; line = lines.next()) {
            boolean live = open.isEmpty() || open.element() == Branch.TAKEN;
            Matcher setting = SETTING.matcher(line.text());
            Matcher words = STATEMENT.matcher(line.text());
            if (setting.matches()) {
                String value = setting.group(2).equals("=")
                        ? setting.group(3)
                        : String.join(" ", lines.until("@" + setting.group(3), line.number()));
                if (live) {
                    Directive defined =
                            new Directive(setting.group(1).replaceFirst("^\\+", "MY."), value, line.number());
                    macros.define(defined);
                    sinceQueue.add(defined);
                }
            } else if (words.matches()) {
                Directive statement =
                        new Directive(words.group(1).toLowerCase(Locale.ROOT), words.group(2), line.number());
                lastIf = statement.name().equals("if") ? line.number() : lastIf;
                if (statement.name().matches("if|elif|else|endif")) {
                    branch(statement, open, live);
                } else if (live) {
                    obey(
                            statement.part(
                                    statement.name(),
                                    macros.expand(statement.value(), statement, 0)
                                            .strip()),
                            lines);
                }
            } else if (live) {
                ScriptHead.Line stray = line;
                warnings.attempt(() -> {
                    throw new Fault(
                            stray.number(),
                            "'" + Checks.shortened(stray.text())
                                    + "' is neither KEY = VALUE nor a queue statement. Correct it, or start the line with #.");
                });
            }
        }
        if (!open.isEmpty()) {
            throw new Fault(lastIf, "An if is not closed. Add endif.");
        }
    }

    private void branch(Directive statement, Deque<Branch> open, boolean live) {
        if (statement.name().equals("if")) {
            open.push(!live ? Branch.OVER : holds(statement) ? Branch.TAKEN : Branch.AWAITED);
            return;
        }
        Branch was = open.poll();
        if (was == null) {
            throw new Fault(statement.line(), "This " + statement.name() + " has no if. Remove it, or add one.");
        } else if (statement.name().equals("else") && !statement.value().isEmpty()) {
            throw statement.invalid("Write else alone, or elif with a condition.");
        } else if (!statement.name().equals("endif")) {
            open.push(
                    was != Branch.AWAITED
                            ? Branch.OVER
                            : statement.name().equals("else") || holds(statement) ? Branch.TAKEN : Branch.AWAITED);
        }
    }

    private boolean holds(Directive statement) {
        String test = macros.expand(statement.value(), statement, 0).strip();
        boolean negated = test.startsWith("!");
        String plain = test.substring(negated ? 1 : 0).strip();
        if (plain.matches("(?i)defined(\\s.*)?")) {
            String name = plain.substring("defined".length()).strip();
            return negated
                    != (!name.matches("[\\w.]*")
                            || !requireNonNullElse(macros.value(name), "").isEmpty());
        }
        return plain.isEmpty() ? negated : negated != Constants.truth(statement.part("The condition", plain));
    }

    private void obey(Directive statement, Lines following) {
        String afterColon =
                statement.value().substring(statement.value().indexOf(':') + 1).strip();
        switch (statement.name()) {
            case "queue" -> queue(statement, Queue.read(statement, following, environment));
            case "error" -> throw new Fault(statement.line(), "The file itself says: " + Checks.shortened(afterColon));
            case "warning" -> warnings.add(statement, "of the file's own: " + Checks.shortened(afterColon));
            default -> {
                if (!statement.value().matches("(?is)(ifexist\\s*)?:.*[^|]")) {
                    throw statement.unsupported("Write include : FILE. No command is run for it.");
                } else if (++includes > MOST_INCLUDES) {
                    throw statement.invalid("There are over " + MOST_INCLUDES + " includes, or they form a loop.");
                } else if (statement.value().startsWith(":") || Files.exists(environment.file(afterColon))) {
                    String text = included(statement, afterColon, environment);
                    macros.spend(20L * text.length(), "", statement);
                    run(new Lines(text, statement.line()));
                }
            }
        }
    }

    static String included(Directive statement, String name, Environment environment) {
        try {
            if (Files.exists(environment.file(name)) && !Files.isRegularFile(environment.file(name))) {
                throw statement.invalid("That is not a regular file.");
            }
            return SpecFile.readScript(
                            environment, name.equals("-") ? "./-" : name, "Name a text file of at most 1 MiB.")
                    .text();
        } catch (Failure e) {
            throw new Fault(statement.line(), e.getMessage());
        }
    }

    private void queue(Directive statement, Queue queue) {
        if (jobs + queue.count() * queue.rows().size() > Queue.MOST_JOBS) {
            throw new Fault(
                    statement.line(), "The queue statements make over " + Queue.MOST_JOBS + " jobs. Split the file.");
        }
        lastQueue = statement.line();
        sinceQueue.clear();
        for (int row = 0; row < queue.rows().size() && queue.count() > 0; row++) {
            Map<String, String> variables = queue.variablesOf(row);
            for (int step = 0; step < queue.count(); step++, jobs++) {
                variables.put("step", Integer.toString(step));
                variables.put("process", Integer.toString(jobs));
                variables.put("procid", Integer.toString(jobs));
                // Once the file is refused, the first job of each statement shows all that is wrong with the others.
                if (row + step == 0 || !warnings.hasRefusals()) {
                    macros.turnTo(variables);
                    cluster.add(new Proc(macros, statement.line(), shared).spec(), statement);
                }
            }
        }
        macros.turnTo(Map.of());
    }
}
