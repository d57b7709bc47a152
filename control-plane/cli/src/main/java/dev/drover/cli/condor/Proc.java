package dev.drover.cli.condor;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.Transfer;
import dev.drover.protocol.classad.Expression;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One of the jobs that a submit file queues. */
final class Proc {
    private static final Map<String, Long> FLAVOURS = Map.of(
            "espresso",
            1200L,
            "microcentury",
            3600L,
            "longlunch",
            7200L,
            "workday",
            28_800L,
            "tomorrow",
            86_400L,
            "testmatch",
            259_200L,
            "nextweek",
            604_800L);
    private static final Pattern KNOWN_OF_A_HOST = Pattern.compile(
            "machine|opsys|arch|accelerator|hascontainers|gpucapability|running(vms|jobs)|owner|(total|request)?(cpus|memory|gpus)");

    private static final Pattern KNOWN_AT_THE_EXIT = Pattern.compile(
            "exit(code|bysignal|signal|status)|numjob(starts|completions)|jobruncount|qdate|job(current)?startdate|currenttime");

    private final Macros macros;
    private final int queueLine;
    private final Shared shared;
    private final Map<String, Directive> commands;

    /** What all of a file's jobs have in common. The origins are by the value of {@code getenv}, and an expression is checked once. */
    record Shared(
            Environment environment,
            Document origin,
            Map<String, Document> origins,
            Set<Directive> checked,
            Warnings warnings) {}

    Proc(Macros macros, int queueLine, Shared shared) {
        this.macros = macros;
        this.queueLine = queueLine;
        this.shared = shared;
        commands = Commands.of(macros, queueLine, shared.warnings());
    }

    Document spec() {

        Directive image = commands.get("dockerimage");
        if (image != null) {
            // Where Apptainer keeps the image's own entry point.
            commands.putIfAbsent("executable", image.part("executable", "/.singularity.d/runscript"));
        }
        Directive executable = commands.get("executable");
        if (executable == null) {
            throw new Fault(queueLine, "No executable is named before this queue statement. Add executable = PROGRAM.");
        }
        Path directory = shared.environment()
                .path(requireNonNullElse(read("initialdir", Directive::value), ""))
                .normalize();
        TransferredFiles files = new TransferredFiles(
                commands, shared.environment().path(executable.value()).normalize(), directory, shared.warnings());
        List<String> command = new ArrayList<>(List.of(files.program()));
        command.addAll(requireNonNullElse(read("arguments", Quoting::arguments), List.of()));
        Map<String, Object> spec = new LinkedHashMap<>();
        BiConsumer<String, @Nullable Object> set = (field, value) -> spec.compute(field, (same, none) -> value);
        set.accept(
                "name", requireNonNullElse(read("batchname", Proc::unquoted), Transfer.lastName(executable.value())));
        set.accept("command", command);
        set.accept("cpus", read("requestcpus", cpus -> Constants.whole(cpus, 1, 100_000)));
        set.accept(
                "memoryBytes",
                read("requestmemory", memory -> Constants.memory(memory) == 0 ? null : Constants.memory(memory)));
        set.accept("gpus", read("requestgpus", gpus -> Constants.whole(gpus, 0, 1024)));
        set.accept("walltimeSeconds", walltime());
        set.accept("env", read("environment", Quoting::environment));
        set.accept("workDir", directory.toString());
        set.accept("stdin", read("input", Directive::value));
        set.accept("stdout", read("output", Directive::value));
        set.accept(
                "stderr",
                commands.containsKey("error")
                        ? read("error", Directive::value)
                        : spec.containsKey("stdout") ? "/dev/null" : null);
        set.accept("held", read("hold", Constants::truth));
        set.accept("rerunnable", true);
        set.accept(
                "priority",
                read(
                        "priority",
                        priority -> Math.max(
                                -1024,
                                Math.min(1023, Constants.whole(priority, Integer.MIN_VALUE, Integer.MAX_VALUE)))));
        set.accept("retries", read("maxretries", retries -> Constants.whole(retries, 0, 100)));
        set.accept(
                "notBefore",
                read(
                        "deferraltime",
                        time -> Instant.ofEpochSecond(Constants.whole(time, 0, 7_000_000_000L))
                                .toString()));
        set.accept("requirements", read("requirements", this::ofHosts));
        set.accept("rank", read("rank", this::ofHosts));
        set.accept(
                "array",
                read(
                        "maxmaterialize",
                        most -> Document.empty().with("maxRunning", Constants.whole(most, 1, Queue.MOST_JOBS))));
        set.accept(
                "eventLog",
                read("log", log -> directory.resolve(log.value()).normalize().toString()));
        set.accept(
                "stopSignal",
                read(
                        commands.containsKey("killsig") ? "killsig" : "removekillsig",
                        signal -> signal.signal(signal.value())));
        set.accept("onExitHold", read("onexithold", this::ofTheExit));
        set.accept("onExitRemove", read("onexitremove", this::ofTheExit));
        set.accept("transfer", files.transfer());
        set.accept("origin", origin());
        return new SiteNeeds(commands, shared.environment(), shared.warnings()).over(new Document(spec));
    }

    private <T> @Nullable T read(String command, Function<Directive, @Nullable T> reader) {
        Directive setting = commands.get(command);
        List<T> read = new ArrayList<>();
        if (setting != null) {
            shared.warnings()
                    .attempt(() -> Optional.ofNullable(reader.apply(setting)).ifPresent(read::add));
        }
        return read.isEmpty() ? null : read.get(0);
    }

    private String ofTheExit(Directive setting) {
        if (shared.checked().add(setting)) {
            for (String name : parsed(setting).attributeNames()) {
                if (!KNOWN_AT_THE_EXIT.matcher(name).matches()) {
                    throw setting.unsupported("It reads " + Checks.shortened(name)
                            + ". Use ExitCode, ExitBySignal, ExitSignal, NumJobStarts or the job's times.");
                }
            }
        }
        return setting.value();
    }

    private Expression parsed(Directive setting) {
        macros.spend(10L * setting.value().length(), "", setting);
        Expression.syntaxError(setting.value()).ifPresent(error -> {
            throw setting.invalid(error.refusal().detail());
        });
        return Expression.parse(setting.value());
    }

    static String unquoted(Directive setting) {
        String text = setting.value();
        return text.length() > 1 && text.startsWith("\"") && text.endsWith("\"")
                ? text.substring(1, text.length() - 1)
                : text;
    }

    private @Nullable Long walltime() {
        for (String command : List.of("allowedexecuteduration", "allowedjobduration", "my.maxruntime")) {
            if (commands.containsKey(command)) {
                return read(command, seconds -> seconds.walltime(Constants.whole(seconds, 0, Integer.MAX_VALUE)));
            }
        }
        return read(
                "my.jobflavour",
                flavour -> Optional.ofNullable(FLAVOURS.get(unquoted(flavour).toLowerCase(Locale.ROOT)))
                        .orElseThrow(
                                () -> flavour.invalid("Give the time limit in seconds, as allowed_execute_duration.")));
    }

    private String ofHosts(Directive setting) {
        if (!shared.checked().add(setting)) {
            return setting.value();
        }
        for (String name : parsed(setting).attributeNames()) {
            if (macros.value("MY." + name) != null) {
                throw setting.unsupported(
                        "It reads +" + name + ", and a job has no attributes of its own. Use a macro.");
            } else if (!KNOWN_OF_A_HOST.matcher(name).matches()) {
                shared.warnings()
                        .add(
                                setting,
                                "reads " + Checks.shortened(name)
                                        + ", which a host has only if it is given that label.");
            }
        }
        return setting.value();
    }

    private Document origin() {
        Directive getenv = commands.get("getenv");
        Document origin = getenv == null
                ? shared.origin()
                : shared.origins().computeIfAbsent(getenv.value(), text -> {
                    macros.spend(1_000_000, "", getenv);
                    return shared.origin().with("env", inherited(getenv));
                });
        return origin.with("account", read("accountinggroup", Directive::value));
    }

    /** True, false, or a list of names that may have stars, each left out if it starts with an exclamation mark. */
    private Document inherited(Directive getenv) {
        Map<String, Object> passed = new TreeMap<>(shared.environment().inherited());
        if (getenv.value().matches("(?i)true|false|yes|no")) {
            return Constants.truth(getenv) ? new Document(passed) : Document.empty();
        } else if (!getenv.value().matches("[!*\\w,\\s]{1,4000}")) {
            throw getenv.invalid("Give true, false or the names of variables. A comment needs a line of its own.");
        }
        Map<Boolean, String> patterns = Stream.of(getenv.value().split("[,\\s]+"))
                .collect(Collectors.partitioningBy(
                        name -> name.startsWith("!"),
                        Collectors.mapping(
                                name -> name.replace("!", "").replace("*", ".*"),
                                Collectors.joining("|", "(?i)", ""))));
        Predicate<String> unwanted = com.google.re2j.Pattern.compile(patterns.getOrDefault(true, ""))::matches;
        String wanted = patterns.getOrDefault(false, "");
        passed.keySet()
                .removeIf(
                        unwanted.or(name -> !wanted.equals("(?i)") && !com.google.re2j.Pattern.matches(wanted, name)));
        return new Document(passed);
    }
}
