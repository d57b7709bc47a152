package dev.drover.cli.pbs;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Mail;
import dev.drover.cli.reading.ShellWords;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.BatchSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What qsub's options mean for one job. The last setting of each stands. */
public final class PbsOptions {
    private final Environment environment;
    private final Warnings warnings;
    private final PbsResources resources;
    private final Map<String, Object> variables = new LinkedHashMap<>();
    private Document spec = Document.empty();
    private Document origin;
    private boolean inheritsAll;
    private String kept = "";
    private @Nullable Directive mailEvents;
    private @Nullable Directive mailTo;

    public PbsOptions(Environment environment, Warnings warnings) {
        this.environment = environment;
        this.warnings = warnings;
        resources = new PbsResources(warnings);
        origin = environment.origin(BatchSystem.TORQUE);
    }

    /** The whole spec of a new job. */
    public Document submission(Document program, List<Directive> options) {
        Document whole = over(program.with("rerunnable", true), options);
        String home = environment.get("HOME");
        if (home != null && !kept.contains("d")) {
            whole = whole.with("stdout", kept.contains("o") ? home + "/" : null)
                    .with("stderr", kept.contains("e") ? home + "/" : null);
        }
        return resources.withRanksAndThreads(whole.with(
                "origin", origin.with("env", inherited()).with("shell", origin.has("shell") ? null : loginShell())));
    }

    /** Only what the options themselves say, over what the spec has. */
    public Document over(Document before, List<Directive> options) {
        spec = before;
        options.forEach(option -> warnings.attempt(() -> take(option)));
        return resources
                .over(spec)
                .with("notices", notices())
                .with("env", variables.isEmpty() ? null : new Document(variables));
    }

    private void take(Directive option) {
        String value = option.value();
        if (value.isEmpty()
                && PbsScript.LETTERS.contains(option.name().substring(1) + ":")
                && !option.name().matches("-[CFv]")) {
            throw option.invalid("Give it a value.");
        }
        switch (option.name()) {
            case "-l" -> resources.add(option);
            case "-N" -> set("name", name(option));
            case "-q" -> set("queue", value.startsWith("@") ? null : value.replaceFirst("@.*", ""));
            case "-o" -> set("stdout", withoutHost(value));
            case "-e" -> set("stderr", withoutHost(value));
            case "-d" -> set("workDir", environment.path(value).normalize().toString());
            case "-h" -> set("held", true);
            case "-I" -> set("interactive", true);
            case "-t", "-J" -> set("array", option.array());
            case "-p" -> set("priority", option.whole(-1024, 1023));
            case "-r" -> set("rerunnable", oneOf(option, "y|n").equals("y"));
            case "-a" ->
                set(
                        "notBefore",
                        StartTime.read(option, ZonedDateTime.now(ZoneId.systemDefault()))
                                .toString());
            case "-F" -> set("args", ShellWords.split(value, option.line(), false));
            case "-W" -> attributes(option);
            case "-v" -> ShellWords.list(value).forEach(variable -> export(option, variable));
            case "-V" -> inheritsAll = true;
            case "-k" -> kept = oneOf(option, "n|[oed]{1,3}");
            case "-j" -> join(oneOf(option, "oe|eo|n"));
            case "-A" -> origin = origin.with("account", value);
            case "-w" ->
                origin = origin.with("dir", environment.path(value).normalize().toString());
            case "-S" -> origin = origin.with("shell", value.split("[@,]", -1)[0]);
            case "-m", "-M" -> {
                mailEvents = option.name().equals("-m") ? option : mailEvents;
                mailTo = option.name().equals("-M") ? option : mailTo;
            }
            case "-c" -> ignore(option, "n|none", "Drover takes no checkpoints");
            case "-P" -> ignore(option, "", "there are no projects, and the job runs as whoever submits it");
            case "-b", "-f", "-K" -> ignore(option, "", "Drover's own time limits for that apply");
            case "-n" -> set("exclusive", true);
            case "-u" -> throw option.unsupported("A job runs as whoever submits it: submit it as that user.");
            case "-X" -> throw option.unsupported("X11 is not forwarded. Leave it out.");
            case "-L" -> throw option.unsupported("Ask with -l nodes=N:ppn=P.");
            case "-D", "-T" -> throw option.unsupported("Do that in the script, or ask an operator for a prologue.");
            default -> {
                // -C, -x and -z tell qsub itself what to do.
            }
        }
    }

    /** An address alone asks for the default, which is mail when the job is aborted. */
    private @Nullable Document notices() {
        Directive when = mailEvents == null && mailTo != null ? mailTo.part("-m", "a") : mailEvents;
        return when == null
                ? null
                : Mail.notices(
                        when,
                        List.of(when.value().replace(",", "").split("")),
                        Map.of("a", "fail", "f", "fail", "b", "begin", "e", "end", "n", "", "p", ""),
                        mailTo,
                        warnings);
    }

    private void set(String field, @Nullable Object value) {
        spec = spec.with(field, value);
    }

    private void ignore(Directive option, String asksForNothing, String reason) {
        if (option.value().isEmpty() || !option.value().matches(asksForNothing)) {
            warnings.ignored(option, reason);
        }
    }

    private void join(String streams) {
        origin = streams.equals("n")
                ? origin.without("join")
                : origin.with("join", streams.equals("oe") ? "stdout" : "stderr");
    }

    private static String oneOf(Directive option, String pattern) {
        String value = option.value().toLowerCase(Locale.ROOT);
        if (!value.matches(pattern)) {
            throw option.invalid(
                    "Give " + pattern.replace("[oed]{1,3}", "o, e or oe").replace("|", " or ") + ".");
        }
        return value;
    }

    private static String name(Directive option) {
        if (option.value().length() > 256 || option.value().chars().anyMatch(c -> c <= ' ')) {
            throw option.invalid("Use at most 256 characters, and no blanks.");
        }
        return option.value();
    }

    private static String withoutHost(String path) {
        return path.replaceFirst("^[\\w.-]+:(?=.)", "");
    }

    private void export(Directive option, String variable) {
        String[] pair = variable.stripLeading().split("=", 2);
        String value = pair.length == 2 ? pair[1] : environment.inherited().get(pair[0]);
        if (pair[0].isEmpty()) {
            throw option.invalid("Write it like -v MODE=fast,HOME.");
        } else if (value == null) {
            warnings.ignored(option.part("-v " + pair[0], ""), "that variable is not set here");
        } else {
            variables.put(pair[0], value);
        }
    }

    private void attributes(Directive option) {
        for (String text : option.value().split(",(?=\\w+=)", -1)) {
            String[] pair = text.split("=", 2);
            Directive attribute = option.part("-W " + pair[0], pair.length == 1 ? "" : pair[1]);
            switch (pair[0].toLowerCase(Locale.ROOT)) {
                case "depend" -> set("dependencies", dependencies(attribute));
                case "umask" -> {
                    if (!attribute.value().matches("0?[0-7]{1,3}")) {
                        throw attribute.unsupported("Give it in octal, as in umask=0027.");
                    }
                    set("umask", attribute.value());
                }
                case "block" -> throw attribute.unsupported("Use drover job submit --wait.");
                case "stagein", "stageout" -> throw attribute.unsupported("Copy the files in the script.");
                case "group_list" -> set("group", attribute.value().split("[@,]", -1)[0]);
                default ->
                    throw attribute.unsupported("Of -W, only depend, umask and group_list are read. Leave it out.");
            }
        }
    }

    private static List<Document> dependencies(Directive depend) {
        List<Document> all = new ArrayList<>();
        for (String condition : depend.value().split(",", -1)) {
            List<String> parts = List.of(condition.split(":", -1));
            String type = parts.get(0).toLowerCase(Locale.ROOT).replaceFirst("(start)?array$", "");
            if (!type.matches("after(ok|notok|any)?")) {
                throw depend.unsupported("Use after, afterok, afternotok or afterany.");
            } else if (parts.size() == 1) {
                throw depend.invalid("Name the jobs, as in afterok:41:42.");
            }
            for (String word : parts.subList(1, parts.size())) {
                String id = TorqueId.parse(word);
                if (id == null) {
                    throw depend.invalid("'" + Checks.shortened(word)
                            + "' is not a job's id. Variables are not expanded in directives.");
                }
                all.add(Document.empty().with("type", type).with("job", id));
            }
        }
        return all;
    }

    private Document inherited() {
        Map<String, String> own = environment.inherited();
        Map<String, Object> passed = new TreeMap<>(inheritsAll ? own : Map.of());
        for (String name : List.of("HOME", "LOGNAME", "PATH", "SHELL", "LANG", "MAIL", "TZ")) {
            passed.compute("PBS_O_" + name, (same, stale) -> own.get(name));
        }
        passed.putIfAbsent("PBS_O_LOGNAME", System.getProperty("user.name"));
        return new Document(passed);
    }

    private String loginShell() {
        String shell = environment.get("SHELL");
        return shell != null && shell.matches("/.*sh")
                ? shell
                : Files.isExecutable(Path.of("/bin/bash")) ? "/bin/bash" : "/bin/sh";
    }
}
