package dev.drover.cli.command.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.condor.SubmitFile;
import dev.drover.cli.pbs.PbsScript;
import dev.drover.cli.reading.Overlay;
import dev.drover.cli.reading.Reading;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.reading.Site;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.reading.Warnings;
import dev.drover.cli.slurm.SlurmScript;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Tells what kind of job file this is, and has it read by that system's rules. */
public final class JobFile {
    static final Option FORMAT = Option.of(
            "--format", "FORMAT", "Read the file as pbs, slurm, condor, script or json (default: by its look)");

    private JobFile() {}

    /** The specs to post, with the options laid over each. */
    static List<Document> read(Invocation call, Document options) {
        Environment environment = call.environment();
        List<String> words = call.arguments().operands();
        SpecFile file = SpecFile.readScript(
                environment,
                words.get(0),
                "Name a script, a submit file or a JSON spec, or put -- before a program to run.");
        String asked = call.arguments()
                .read(FORMAT, text -> Values.oneOf(alias(text), List.of("pbs", "slurm", "condor", "script", "json")));
        if (requireNonNullElse(asked, formatOf(file)).equals("condor") && words.size() > 1) {
            throw Failure.usage("A submit file takes no arguments. Give them in its arguments line.");
        }
        Document all = options.with("args", words.size() == 1 ? null : words.subList(1, words.size()));
        return read(
                        file,
                        asked,
                        all,
                        environment,
                        call.arguments().has(SharedOptions.DRY_RUN) ? Site.UNASKED : Site.behind(call::client))
                .told(call.terminal());
    }

    /** With no format, it goes by the file's look. */
    public static Reading<List<Document>> read(
            SpecFile file, @Nullable String asked, Document all, Environment environment, Site site) {
        Reading<List<Document>> reading = Reading.of(file.name(), site, warnings -> switch (requireNonNullElse(
                asked, formatOf(file))) {
            case "condor" -> SubmitFile.read(file, all, environment, warnings);
            case "slurm" ->
                List.of(SlurmScript.settled(Overlay.of(SlurmScript.read(file, List.of(), environment, warnings), all)));
            case "pbs" ->
                List.of(Overlay.of(
                        PbsScript.read(file, new ShortOptions(List.of(), List.of()), environment, warnings), all));
            case "json" -> List.of(Overlay.of(here(json(file), environment), all));
            default -> List.of(Overlay.of(here(script(file, asked == null, warnings), environment), all));
        });
        return new Reading<>(
                reading.result().stream()
                        .map(spec -> Submission.annotated(spec, reading.warnings()))
                        .toList(),
                reading.warnings());
    }

    private static String alias(String format) {
        return switch (format.toLowerCase(Locale.ROOT)) {
            case "torque" -> "pbs";
            case "sbatch" -> "slurm";
            case "htcondor" -> "condor";
            case "plain" -> "script";
            default -> format.toLowerCase(Locale.ROOT);
        };
    }

    private static String formatOf(SpecFile file) {
        ScriptHead head = new ScriptHead(file.text(), PbsScript.PREFIX);
        if (file.isJson()) {
            return "json";
        } else if (!head.loose(SlurmScript.PREFIX).isEmpty()) {
            return "slurm";
        } else if (!head.loose(PbsScript.PREFIX).isEmpty()) {
            return "pbs";
        }
        return SubmitFile.looksLikeOne(file) ? "condor" : "script";
    }

    private static Document json(SpecFile file) {
        Document spec = file.json();
        if (spec.has("env") && !(spec.fields().get("env") instanceof Document)) {
            throw Failure.failed("env has the wrong type. Give an object, such as {\"MODE\": \"fast\"}.");
        }
        return spec;
    }

    private static Document script(SpecFile file, boolean guessed, Warnings warnings) {
        if (guessed) {
            ScriptHead head = new ScriptHead(file.text(), "");
            head.warnOfStrays(PbsScript.PREFIX, true, warnings);
            head.warnOfStrays(SlurmScript.PREFIX, false, warnings);
        }
        return Document.empty().with("name", file.lastName()).with("script", file.script());
    }

    /** A spec from another system says by itself where it runs. */
    static Document here(Document spec, Environment environment) {
        return spec.has("workDir") || spec.has("origin") || !environment.hasFiles()
                ? spec
                : spec.with("workDir", environment.workDir().toString());
    }
}
