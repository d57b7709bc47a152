package dev.drover.cli.command;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.ArrayIndices;
import dev.drover.protocol.api.JobSpec;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code job submit}: a spec from a command line, a script or a JSON file, with the options laid over it. */
final class JobSubmit {
    private static final Option AFTER = Option.of(
                    "--after", "JOB", "Start only once that job or array has; repeat for more")
            .repeated();
    private static final Option AFTER_OK =
            Option.of("--after-ok", "JOB", "Only once it has succeeded").repeated();
    private static final Option AFTER_NOT_OK = Option.of(
                    "--after-not-ok", "JOB", "Only once it has failed or been cancelled")
            .repeated();
    private static final Option AFTER_ANY =
            Option.of("--after-any", "JOB", "Only once it has ended").repeated();
    private static final Option RETRY_DELAY = Option.of(
            "--retry-delay", "DURATION", "Before the first retry, and twice that for each next (default 10s)");
    private static final Option ARRAY =
            Option.of("--array", "INDICES", "One member for each index; 1-100%10 runs 10 at a time");
    private static final Option HOLD = Option.flag("--hold", "Keep it from starting until it is released");

    private static final Option ENV =
            Option.of("--env", "NAME=VALUE", "Set a variable; repeat for more").repeated();
    private static final Option WORKDIR = Option.of("--workdir", "DIR", "Where it runs (default: here)");
    private static final Option STDOUT = Option.of(
            "--stdout", "FILE", "Write its output here, relative to where it runs; %j is its id, %a its index");
    private static final Option STDERR =
            Option.of("--stderr", "FILE", "Write its errors here (default: with its output)");
    private static final Option WAIT = Option.flag("--wait", "Wait for its end, and exit 0 only if it succeeded");

    private static final Option INTERACTIVE = Option.flag(
                    "--interactive", "Run it, or else your shell, on this terminal")
            .or("-i");

    private JobSubmit() {}

    static Command command() {
        return Command.of(
                "job submit (FILE [ARG...] | -- COMMAND [ARG...])",
                "Submit a script, a JSON spec or a command, and print the job's id",
                "--cpus 2 --memory 1G --array 1-100%10 -- ./render --quality high",
                JobSubmit::run,
                JobNeeds.and(
                        RETRY_DELAY,
                        AFTER,
                        AFTER_OK,
                        AFTER_NOT_OK,
                        AFTER_ANY,
                        ARRAY,
                        HOLD,
                        Workloads.LEASE,
                        ENV,
                        WORKDIR,
                        STDOUT,
                        STDERR,
                        WAIT,
                        INTERACTIVE,
                        Workloads.DRY_RUN,
                        Workloads.KEY));
    }

    private static int run(Invocation call) {
        Arguments given = call.arguments();
        String key = given.read(Workloads.KEY, Values::key);
        Document spec = withOptions(program(given, call.environment()), given, call.environment());
        if (spec.is("interactive") && !spec.object("env").has("TERM")) {
            spec = spec.with("env", spec.object("env").with("TERM", SessionCommands.term(call.environment())));
        }
        if (given.has(Workloads.DRY_RUN)) {
            Workloads.asServerReads(spec, JobSpec.class).checked();
            call.terminal().println(JsonText.pretty(List.of(spec)));
            return 0;
        }
        Document job = call.client().send(Request.post("jobs").body(spec).once(key));
        if (!call.json() && !spec.is("interactive")) {
            call.terminal().println(job.text("id"));
        }
        if (job.text("state").equals("queued")
                && job.has("reason")
                && !spec.has("dependencies")
                && !spec.has("notBefore")) {
            call.terminal()
                    .note("Warning: job " + job.text("id") + " cannot start as the cluster stands: "
                            + job.text("reason") + ".");
        }
        if (spec.is("interactive")) {
            return SessionCommands.interact(call, job.text("id"));
        }
        if (given.has(WAIT)) {
            job = Workloads.JOBS.await(call, job.text("id"), Workloads.JOB_ENDS, Workloads.deadline(call));
            call.terminal().note(Workloads.JOBS.describe(job));
        }
        if (call.json()) {
            call.terminal().println(JsonText.pretty(job));
        }
        return !given.has(WAIT) || job.text("state").equals("succeeded") ? 0 : Failure.FAILED;
    }

    private static Document program(Arguments given, Environment environment) {
        List<String> words = given.operands();
        if (words.isEmpty() && given.has(INTERACTIVE)) {
            return Document.empty().with("command", SessionCommands.OWNERS_SHELL);
        } else if (words.isEmpty()) {
            throw Failure.usage(
                    "There is nothing to run. Name a script, or put a command after --, as in 'drover job submit -- echo hello'.");
        } else if (given.beforeDashes().isEmpty()) {
            return Document.empty().with("command", words);
        }
        SpecFile file = SpecFile.read(
                environment, words.get(0), "Name a script or a JSON spec, or put -- before a program to run.");
        Document spec = file.isJson()
                ? file.json()
                : Document.empty()
                        .with(
                                "name",
                                file.name().equals("-")
                                        ? null
                                        : file.name().substring(file.name().lastIndexOf('/') + 1))
                        .with("script", file.script());
        return spec.with("args", words.size() == 1 ? null : words.subList(1, words.size()));
    }

    private static Document withOptions(Document spec, Arguments given, Environment environment) {
        if (spec.has("env") && !(spec.fields().get("env") instanceof Document)) {
            throw Failure.failed("env has the wrong type. Give an object, such as {\"MODE\": \"fast\"}.");
        }
        String workDir = given.has(WORKDIR) ? given.text(WORKDIR) : spec.has("workDir") ? null : "";
        return JobNeeds.over(spec, given)
                .with("retryDelaySeconds", given.read(RETRY_DELAY, Values::seconds))
                .with("dependencies", dependencies(given))
                .with("array", given.read(ARRAY, JobSubmit::array))
                .with("env", given.has(ENV) ? variables(spec.object("env"), given.all(ENV)) : null)
                .with(
                        "workDir",
                        workDir == null ? null : environment.path(workDir).toString())
                .with("stdout", given.text(STDOUT))
                .with("stderr", given.text(STDERR))
                .with("leases", Workloads.leases(given))
                .with("held", given.has(HOLD) ? true : null)
                .with("interactive", given.has(INTERACTIVE) ? true : null);
    }

    private static @Nullable List<Document> dependencies(Arguments given) {
        List<Document> all = new ArrayList<>();
        for (Option option : List.of(AFTER, AFTER_OK, AFTER_NOT_OK, AFTER_ANY)) {
            for (String job : given.all(option)) {
                all.add(Document.empty()
                        .with("type", option.name().replace("-", ""))
                        .with("job", job));
            }
        }
        return all.isEmpty() ? null : all;
    }

    private static Document array(String text) {
        String[] parts = text.split("%", 2);
        return Document.empty()
                .with("indices", ArrayIndices.parse(parts[0]).toString())
                .with(
                        "maxRunning",
                        parts.length == 1
                                ? null
                                : Values.whole(1, ArrayIndices.MOST_MEMBERS).apply(parts[1]));
    }

    private static Document variables(Document fromFile, List<String> settings) {
        Document variables = fromFile;
        for (String setting : settings) {
            int equals = setting.indexOf('=');
            if (equals < 1) {
                throw Failure.usage("--env: '" + setting + "' is not NAME=VALUE. Write it like --env MODE=fast.");
            }
            variables = variables.with(setting.substring(0, equals), setting.substring(equals + 1));
        }
        return variables;
    }
}
