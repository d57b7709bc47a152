package dev.drover.cli.slurm;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.pbs.PbsOptions;
import dev.drover.cli.pbs.PbsScript;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.cli.reading.ShellWords;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.BatchSystem;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a script's {@code #SBATCH} directives mean. They beat its {@code #PBS} ones, and the SBATCH_ variables beat both. */
public final class SlurmScript {
    public static final String PREFIX = "#SBATCH";

    private final Environment environment;
    private final Warnings warnings;
    private Document spec;

    private SlurmScript(Document spec, Environment environment, Warnings warnings) {
        this.spec = spec;
        this.environment = environment;
        this.warnings = warnings;
    }

    public static Document read(SpecFile file, Environment environment, Warnings warnings) {
        if (!file.script().startsWith("#!")) {
            throw new Fault(1, "A Slurm script starts with #! and its interpreter. Put #!/bin/bash on the first line.");
        }
        ScriptHead head = new ScriptHead(file.text(), "");
        head.warnOfStrays(PREFIX, false, warnings);
        Map<String, Directive> given = new LinkedHashMap<>();
        head.strict(PREFIX).forEach(line -> SbatchOptions.parse(line).forEach(option -> note(option, given)));
        SbatchOptions.of(environment).forEach(option -> note(option, given));

        Document base = Document.empty()
                .with("name", file.lastName())
                .with("script", file.script())
                .with("rerunnable", true)
                .with("workDir", environment.workDir().toString());
        if (!given.containsKey("--ignore-pbs")) {
            base = new PbsOptions(environment, warnings).over(base, PbsScript.directives(head, PbsScript.PREFIX));
        }
        SlurmScript script = new SlurmScript(
                base.with(
                        "origin",
                        environment
                                .origin(BatchSystem.SLURM)
                                .with("env", new Document(new TreeMap<>(environment.inherited())))),
                environment,
                warnings);
        given.values().forEach(script::take);
        return new Allocation(given, warnings).over(script.spec);
    }

    private static void note(Directive option, Map<String, Directive> given) {
        String name =
                option.name().replace("--tasks-per-node", "--ntasks-per-node").replace("--workdir", "--chdir");
        if (option.line() == 0 && name.startsWith("--mem")) {
            given.keySet().removeAll(List.of("--mem", "--mem-per-cpu", "--mem-per-gpu"));
        }
        given.remove(name);
        given.put(name, option.part(name, option.value()));
    }

    /** Works out again what follows from a spec's size and indices, which options may have changed. */
    public static Document settled(Document spec) {
        Document origin = spec.object("origin");
        Map<String, Object> variables = new TreeMap<>(origin.object("env").fields());
        variables.keySet().removeIf(name -> name.startsWith("SLURM_ARRAY_"));
        if (spec.has("array")) {
            ArrayIndices indices = ArrayIndices.parse(spec.object("array").text("indices"));
            variables.put("SLURM_ARRAY_TASK_COUNT", Integer.toString(indices.size()));
            variables.put(
                    "SLURM_ARRAY_TASK_MIN",
                    Integer.toString(indices.from(0).findFirst().orElseThrow()));
            variables.put("SLURM_ARRAY_TASK_MAX", Integer.toString(indices.highest()));
        }
        boolean oneTaskAHost = origin.number("tasks") <= Math.max(1, spec.number("nodes"));
        return spec.with(
                "origin",
                origin.with("env", new Document(variables))
                        .with(
                                "cpusPerTask",
                                origin.has("cpusPerTask") && oneTaskAHost ? Math.max(1, spec.number("cpus")) : null));
    }

    private void take(Directive option) {
        String value = option.value();
        switch (option.name().substring(2)) {
            case "job-name" -> set("name", value);
            case "partition" -> set("queue", partition(option));
            case "time" -> spec = spec.without("walltimeSeconds").with("walltimeSeconds", SlurmTimes.limit(option));
            case "begin" ->
                set(
                        "notBefore",
                        SlurmTimes.start(option, ZonedDateTime.now(ZoneId.systemDefault()))
                                .toString());
            case "output" -> set("stdout", value.equalsIgnoreCase("none") ? "/dev/null" : value);
            case "error" -> set("stderr", value.equalsIgnoreCase("none") ? "/dev/null" : value);
            case "input" -> set("stdin", input(option));
            case "chdir" -> set("workDir", environment.path(value).normalize().toString());
            case "array" -> set("array", option.array());
            case "hold" -> set("held", true);
            case "requeue" -> set("rerunnable", true);
            case "no-requeue" -> set("rerunnable", false);
            case "nice" ->
                set(
                        "priority",
                        Math.max(
                                -1024,
                                Math.min(
                                        1023,
                                        value.isEmpty()
                                                ? -100
                                                : -option.whole(-Integer.MAX_VALUE, Integer.MAX_VALUE))));
            case "dependency" -> set("dependencies", dependencies(option));
            case "export" -> export(option);
            case "account" -> set("origin", spec.object("origin").with("account", value));
            case "open-mode" -> allowOnly(option, "truncate", "Append with >> in the script.");
            case "kill-on-invalid-dep" ->
                allowOnly(option, "yes", "A job whose dependency can never be met is cancelled. Leave it out.");
            case "mail-type", "mail-user" -> warnings.ignored(option, "Drover sends no mail");
            case "qos", "priority", "time-min", "prefer", "use-min-nodes" ->
                warnings.ignored(option, "the queue and the fair share decide who goes first");
            case "tmp" -> warnings.ignored(option, "disk space is neither reserved nor limited");
            case "cores-per-socket",
                    "sockets-per-node",
                    "threads-per-core",
                    "ntasks-per-core",
                    "ntasks-per-socket",
                    "extra-node-info",
                    "hint",
                    "distribution",
                    "mem-bind",
                    "gpu-bind",
                    "gres-flags",
                    "cpu-freq",
                    "gpu-freq",
                    "contiguous",
                    "switches",
                    "network",
                    "oversubscribe" ->
                warnings.ignored(
                        option, "a job gets a share of the CPUs of any host that fits, and is bound to no cores");
            case "comment",
                    "wckey",
                    "profile",
                    "acctg-freq",
                    "parsable",
                    "quiet",
                    "verbose",
                    "wait-all-nodes",
                    "get-user-env",
                    "propagate",
                    "no-kill",
                    "delay-boot" -> warnings.ignored(option, "Drover has nothing of the kind");
            case "exclusive" -> throw option.unsupported("To be alone on a host, ask for all its CPUs.");
            case "signal" ->
                throw option.unsupported(
                        "At its time limit a job gets TERM, and KILL 10 seconds later. Use timeout --signal in the script.");
            case "wait" -> throw option.unsupported("Use drover job submit --wait.");
            case "test-only" -> throw option.unsupported("Use drover job submit --dry-run.");
            case "ignore-pbs" -> {}
            default -> {
                if (!option.name().matches(Allocation.OPTIONS)) {
                    throw option.unsupported("Leave it out, and see docs/migration.md for what Drover has instead.");
                }
            }
        }
    }

    private void set(String field, @Nullable Object value) {
        spec = spec.with(field, value);
    }

    private static void allowOnly(Directive option, String value, String remedy) {
        if (!option.value().equalsIgnoreCase(value)) {
            throw option.unsupported(remedy);
        }
    }

    private static String input(Directive option) {
        if (option.value().contains("%")) {
            throw option.unsupported("Patterns are filled in only for outputs. Redirect with < in the script.");
        }
        return option.value();
    }

    private String partition(Directive option) {
        String first = option.value().split(",", -1)[0];
        if (!first.equals(option.value())) {
            warnings.add(option, "names several, and the job waits in only the first.");
        }
        return first;
    }

    private void export(Directive option) {
        Map<String, String> own = environment.inherited();
        Map<String, Object> passed = new TreeMap<>();
        Map<String, Object> set = new LinkedHashMap<>(spec.object("env").fields());
        for (String item : ShellWords.list(option.value())) {
            String[] pair = item.split("=", 2);
            if (pair[0].isEmpty()) {
                throw option.invalid("Write it like --export=ALL,MODE=fast.");
            } else if (pair.length == 2) {
                set.put(pair[0], pair[1]);
            } else if (item.equalsIgnoreCase("ALL")) {
                passed.putAll(own);
            } else if (own.containsKey(item)) {
                passed.put(item, own.get(item));
            }
        }
        set("env", set.isEmpty() ? null : new Document(set));
        set("origin", spec.object("origin").with("env", new Document(passed)));
    }

    private static List<Document> dependencies(Directive option) {
        List<Document> all = new ArrayList<>();
        for (String condition : option.value().toLowerCase(Locale.ROOT).split(",", -1)) {
            List<String> parts =
                    List.of((condition.matches("\\d+") ? "afterany:" + condition : condition).split(":", -1));
            if (!parts.get(0).matches("after(ok|notok|any)?")
                    || parts.size() == 1
                    || !parts.stream().skip(1).allMatch(id -> id.matches("\\d{1,18}"))) {
                throw option.unsupported(
                        "Write after, afterok, afternotok or afterany, and then whole jobs' ids, as in afterok:41:42.");
            }
            parts.stream()
                    .skip(1)
                    .forEach(id ->
                            all.add(Document.empty().with("type", parts.get(0)).with("job", id)));
        }
        return all;
    }
}
