package dev.drover.cli.command.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.SharingOptions;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.JobSignal;
import dev.drover.protocol.api.job.JobSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** {@code job submit}: a spec from a command line, a script, a submit file or a JSON file, with the options laid over it. */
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

    private static final Option EXCLUSIVE =
            Option.flag("--exclusive", "Take all the CPUs and GPUs of each of its hosts");
    private static final Option SIGNAL = Option.of(
            "--signal", "SIG@DURATION", "Send it that signal so long before its walltime ends, such as USR1@5m");
    private static final Option APPEND =
            Option.flag("--append", "Add to its output files, where they would be emptied");

    private static final Option SCRATCH =
            Option.of("--scratch", "SIZE", "Room to set aside for its TMPDIR on each host");
    private static final Option CONTAINER =
            Option.of("--container", "IMAGE", "Run it in a SIF file, oci-archive:FILE or docker://IMAGE");

    private JobSubmit() {}

    static Command command() {
        return Command.of(
                "job submit (FILE [ARG...] | -- COMMAND [ARG...])",
                "Submit a command, a script (plain, #PBS or #SBATCH), an HTCondor file or a JSON spec, and print the job's id",
                "--cpus 2 --memory 1G --array 1-100%10 -- ./render --quality high",
                JobSubmit::run,
                JobNeeds.and(
                        SharingOptions.ALL,
                        SCRATCH,
                        CONTAINER,
                        JobFile.FORMAT,
                        RETRY_DELAY,
                        AFTER,
                        AFTER_OK,
                        AFTER_NOT_OK,
                        AFTER_ANY,
                        ARRAY,
                        HOLD,
                        SharedOptions.LEASE,
                        ENV,
                        WORKDIR,
                        STDOUT,
                        STDERR,
                        APPEND,
                        EXCLUSIVE,
                        SIGNAL,
                        WAIT,
                        INTERACTIVE,
                        SharedOptions.DRY_RUN,
                        SharedOptions.KEY));
    }

    private static int run(Invocation call) throws IOException {
        Arguments given = call.arguments();
        String key = given.read(SharedOptions.KEY, Values::key);
        List<Document> specs = specs(call).stream()
                .map(spec -> spec.is("interactive") ? Submission.interactive(spec, call.environment()) : spec)
                .toList();
        if (given.has(SharedOptions.DRY_RUN)) {
            specs.forEach(spec -> Workloads.asServerReads(spec, JobSpec.class).checked());
            call.terminal().println(JsonText.pretty(specs));
            return 0;
        }
        List<Document> jobs = Submission.post(call, Inputs.uploaded(call, specs), key, given.text(JobNeeds.NOT_BEFORE));
        boolean interactive = specs.get(0).is("interactive");
        for (Document job : jobs) {
            if (!call.json() && !interactive) {
                call.terminal().println(job.text("id"));
            }
            Optional.ofNullable(Submission.warning(job)).ifPresent(call.terminal()::warn);
        }
        if (interactive) {
            return SessionCommands.interact(call, jobs.get(0).text("id"));
        } else if (given.has(WAIT)) {
            jobs.replaceAll(job -> await(call, job));
        }
        if (call.json()) {
            call.terminal().println(JsonText.pretty(jobs.size() == 1 ? jobs.get(0) : jobs));
        }
        return !given.has(WAIT)
                        || jobs.stream().allMatch(job -> job.text("state").equals("succeeded"))
                ? 0
                : Failure.FAILED;
    }

    private static Document await(Invocation call, Document job) {
        Document ended = Workloads.JOBS.await(call, job.text("id"), Workloads.JOB_ENDS, Workloads.deadline(call));
        call.terminal().note(Workloads.JOBS.describe(ended));
        return Outputs.fetchedIfHome(call, ended);
    }

    private static List<Document> specs(Invocation call) {
        Arguments given = call.arguments();
        Document options = options(given, call.environment());
        if (!given.beforeDashes().isEmpty()) {
            return JobFile.read(call, options);
        } else if (given.operands().isEmpty() && !given.has(INTERACTIVE)) {
            throw Failure.usage(
                    "There is nothing to run. Name a script, or put a command after --, as in 'drover job submit -- echo hello'.");
        }
        Document program = Document.empty()
                .with("command", given.operands().isEmpty() ? SessionCommands.OWNERS_SHELL : given.operands());
        return List.of(JobFile.here(program.with(options), call.environment()));
    }

    private static Document options(Arguments given, Environment environment) {
        String workDir = given.text(WORKDIR);
        Document scratch = Counts.with(
                Document.empty(), Resources.SCRATCH, requireNonNullElse(given.read(SCRATCH, Values::memory), 0L));
        return SharingOptions.over(JobNeeds.over(scratch, given), given)
                .with("container", given.text(CONTAINER))
                .with("retryDelaySeconds", given.read(RETRY_DELAY, Values::seconds))
                .with("dependencies", dependencies(given))
                .with("array", given.read(ARRAY, JobSubmit::array))
                .with("env", given.has(ENV) ? variables(given.all(ENV)) : null)
                .with(
                        "workDir",
                        workDir == null ? null : environment.path(workDir).toString())
                .with("stdout", given.text(STDOUT))
                .with("stderr", given.text(STDERR))
                .with("leases", SharedOptions.leases(given))
                .with("held", given.has(HOLD) ? true : null)
                .with("exclusive", given.has(EXCLUSIVE) ? true : null)
                .with("append", given.has(APPEND) ? true : null)
                .with("signal", given.read(SIGNAL, JobSubmit::signal))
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

    private static Document signal(String text) {
        String[] parts = text.split("@", 2);
        Checks.require(parts.length == 2, "It does not say when.", "Write it like USR1@5m.");
        new JobSignal(parts[0], null).number();
        return Document.empty().with("signal", parts[0]).with("beforeSeconds", Values.seconds(parts[1]));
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

    private static Document variables(List<String> settings) {
        Document variables = Document.empty();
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
