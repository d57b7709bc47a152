package dev.drover.cli.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.pbs.PbsOptions;
import dev.drover.cli.pbs.PbsScript;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Mail;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.cli.reading.ShellWords;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.reading.Warnings;
import dev.drover.cli.syntax.Values;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.BatchSystem;
import dev.drover.protocol.api.job.DependencySpec;
import dev.drover.protocol.api.job.Origin;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a script's {@code #SBATCH} directives mean. They beat its {@code #PBS} ones, the SBATCH_ variables beat both, and sbatch's own options beat all. */
public final class SlurmScript {
    public static final String PREFIX = "#SBATCH";

    private static final Map<String, String> MAIL = Map.ofEntries(
            Map.entry("none", ""),
            Map.entry("begin", "begin"),
            Map.entry("end", "end"),
            Map.entry("fail", "fail"),
            Map.entry("requeue", "requeue"),
            Map.entry("all", "begin,end,requeue"),
            Map.entry("invalid_depend", "fail"),
            Map.entry("time_limit", "fail"),
            Map.entry("time_limit_90", "limit-90"),
            Map.entry("time_limit_80", "limit-80"),
            Map.entry("time_limit_50", "limit-50"));

    private final Environment environment;
    private final Warnings warnings;
    private Document spec;

    private SlurmScript(Document spec, Environment environment, Warnings warnings) {
        this.spec = spec;
        this.environment = environment;
        this.warnings = warnings;
    }

    public static Document read(
            SpecFile file, List<Directive> commandLine, Environment environment, Warnings warnings) {
        if (!file.script().startsWith("#!")) {
            warnings.attempt(() -> {
                throw new Fault(
                        1, "A Slurm script starts with #! and its interpreter. Put #!/bin/bash on the first line.");
            });
        }
        ScriptHead head = new ScriptHead(file.text(), "");
        head.warnOfStrays(PREFIX, false, warnings);
        Map<String, Directive> given = new LinkedHashMap<>();
        head.strict(PREFIX)
                .forEach(line ->
                        warnings.attempt(() -> SbatchOptions.parse(line).forEach(option -> note(option, given))));
        SbatchOptions.of(environment).forEach(option -> note(option, given));
        commandLine.forEach(option -> note(option, given));

        Document base = Document.empty()
                .with("name", requireNonNullElse(file.lastName(), "sbatch"))
                .with("script", file.script())
                .with("rerunnable", true)
                .with("workDir", environment.workDir().toString());
        if (!given.containsKey("--ignore-pbs")) {
            base = new PbsOptions(environment, warnings)
                    .over(base, PbsScript.directives(head, PbsScript.PREFIX, warnings));
        }
        Document origin = environment
                .origin(BatchSystem.SLURM)
                .with("env", new Document(new TreeMap<>(environment.inherited())))
                .with(
                        "command",
                        file.lastName() == null
                                ? null
                                : environment.path(file.name()).normalize().toString());
        return new SlurmScript(base.with("origin", origin), environment, warnings).withAll(given);
    }

    /** The job that srun or salloc asks for. Its tasks get their variables from srun, so it carries none. */
    public static Document allocation(List<Directive> commandLine, Environment environment, Warnings warnings) {
        Map<String, Directive> given = new LinkedHashMap<>();
        commandLine.forEach(option -> note(option, given));
        Document base = Document.empty()
                .with("command", Origin.ALLOCATION_COMMAND)
                .with("workDir", environment.workDir().toString())
                .with("stdout", "/dev/null")
                .with("origin", environment.origin(BatchSystem.SLURM).with("allocation", true));
        return new SlurmScript(base, environment, warnings).withAll(given);
    }

    private Document withAll(Map<String, Directive> given) {
        given.values().forEach(option -> warnings.attempt(() -> take(option)));
        warnings.attempt(() -> spec = new Allocation(given, warnings).over(spec));
        Directive mail = given.get("--mail-type");
        if (mail != null) {
            spec = spec.without("notices")
                    .with(
                            "notices",
                            Mail.notices(mail, Values.names(mail.value()), MAIL, given.get("--mail-user"), warnings));
        }
        return spec;
    }

    private static void note(Directive option, Map<String, Directive> given) {
        String name =
                option.name().replace("--tasks-per-node", "--ntasks-per-node").replace("--workdir", "--chdir");
        if (option.line() == 0
                && option.value().isEmpty()
                && SbatchOptions.TABLE.entries().stream()
                        .anyMatch(entry -> (":" + entry).endsWith(":" + name.substring(2) + "="))) {
            // Tools write such options when they have nothing to say.
            given.remove(name);
            return;
        } else if (option.line() == 0 && name.matches("--mem(-per-.*)?")) {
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
            int[] first = indices.from(0).limit(2).toArray();
            variables.put(
                    "SLURM_ARRAY_TASK_STEP",
                    Integer.toString(
                            first.length < 2
                                            || !spec.object("array")
                                                    .text("indices")
                                                    .contains(":")
                                    ? 1
                                    : first[1] - first[0]));
        }
        boolean oneTaskAHost = !spec.has("tasks") && origin.number("tasks") <= Math.max(1, spec.number("nodes"));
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
            case "account", "comment", "wckey" ->
                set("origin", spec.object("origin").with(option.name().substring(2), value));
            case "gid" -> set("group", value);
            case "open-mode" -> {
                if (!value.matches("(?i)a(ppend)?|t(runcate)?")) {
                    throw option.invalid("Give append or truncate.");
                }
                set("append", value.matches("(?i)a.*") ? true : null);
            }
            case "cluster", "clusters" -> {
                if (!value.matches("drover|all")) {
                    warnings.ignored(option, "the job goes to the cluster that this command talks to");
                }
            }
            case "kill-on-invalid-dep" ->
                allowOnly(option, "yes", "A job whose dependency can never be met is cancelled. Leave it out.");
            case "qos" -> set("qos", warnings.qos(option, value));
            case "reservation" -> set("reservation", value);
            case "container" -> set("container", value);
            case "licenses" -> set("pools", licences(option));
            case "priority", "time-min", "prefer", "use-min-nodes" ->
                warnings.ignored(option, "the queue and the fair share decide who goes first");
            case "tmp" ->
                spec = Counts.withIfKnown(
                        spec,
                        option,
                        Resources.SCRATCH,
                        () -> Counts.read(option, value.matches("\\d+") ? value + "M" : value),
                        warnings);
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
                    "oversubscribe",
                    "spread-job" ->
                warnings.ignored(option, "a job goes to any host that fits, which chooses its cores");
            case "profile", "acctg-freq", "get-user-env", "no-kill", "delay-boot" ->
                warnings.ignored(option, "Drover has nothing of the kind");
            case "exclusive" -> {
                set("exclusive", true);
                if (value.matches("user|mcs")) {
                    warnings.add(
                            option, "gives the job whole hosts, which its owner's other jobs do not share either.");
                }
            }
            case "signal" -> set("signal", signal(option));
            case "wait", "test-only", "wrap" -> {
                if (option.line() > 0) {
                    throw option.unsupported("Give it on sbatch's command line.");
                }
            }
            case "mail-type", "mail-user" -> {
                // They are read together.
            }
            // These tell sbatch itself what to do, or ask for what is so anyway.
            case "ignore-pbs", "parsable", "quiet", "verbose", "wait-all-nodes", "propagate" -> {}
            default -> {
                if (!option.name().matches(Allocation.OPTIONS)) {
                    throw option.unsupported("Leave it out, and see docs/switching.md for what Drover has instead.");
                }
                // By itself first, so that each bad value is told.
                new Allocation(Map.of(option.name(), option), new Warnings()).over(Document.empty());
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

    /** {@code [B:]SIG[@SECONDS]}. Without the B it is for the steps' tasks, and with it for the script alone. */
    private static Document signal(Directive option) {
        Matcher parts =
                Pattern.compile("(?i)(?:([BR]{1,2}):)?(\\w+)(?:@(\\d{1,5}))?").matcher(option.value());
        if (!parts.matches()) {
            throw option.invalid("Write it like USR1@120, or B:USR1@120 for the script itself.");
        }
        return Document.empty()
                .with("signal", option.signal(parts.group(2)))
                .with("beforeSeconds", Long.parseLong(requireNonNullElse(parts.group(3), "60")))
                .with("to", requireNonNullElse(parts.group(1), "").matches("(?i).*b.*") ? "script" : "steps");
    }

    private static Document licences(Directive option) {
        Document pools = Document.empty();
        for (String licence : Values.names(option.value())) {
            if (licence.contains("|")) {
                throw option.unsupported("Name the licences that the job needs, with commas between them.");
            }
            String[] parts = licence.split("[:*]", 2);
            long count = parts.length == 1 ? 1 : option.whole(parts[1], 0, Integer.MAX_VALUE);
            pools = pools.with(parts[0], count == 0 ? null : pools.number(parts[0]) + count);
        }
        return pools;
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
                    List.of((condition.matches("\\d[\\d_]*") ? "afterany:" + condition : condition).split(":", -1));
            if (condition.equals(DependencySpec.SINGLETON)) {
                all.add(Document.empty().with("type", condition));
            } else if (!parts.get(0).matches("after(ok|notok|any|corr)?")
                    || parts.size() == 1
                    || !parts.stream().skip(1).allMatch(id -> id.matches("\\d{1,18}([_.]\\d{1,9}|_\\*)?"))) {
                throw option.unsupported(
                        "Write singleton; or after, afterok, afternotok, afterany or aftercorr, and then ids, as in afterok:41:42_3.");
            }
            parts.stream()
                    .skip(1)
                    .forEach(id -> all.add(Document.empty()
                            .with("type", parts.get(0))
                            .with("job", id.replace("_*", "").replace('_', '.'))));
        }
        return all;
    }
}
