package dev.drover.cli.torque;

import dev.drover.cli.client.Document;
import dev.drover.cli.command.job.SessionCommands;
import dev.drover.cli.command.job.Submission;
import dev.drover.cli.pbs.PbsScript;
import dev.drover.cli.pbs.TorqueId;
import dev.drover.cli.reading.Reading;
import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.reading.Site;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import java.util.List;

/** {@code qsub}. */
final class Qsub {
    private Qsub() {}

    static int run(Invocation call, ShortOptions given) {
        boolean runsCommand = given.has('I') && given.has('x');
        if (given.operands().size() > 1 && !runsCommand) {
            throw Failure.usage(
                    "'" + given.operands().get(1) + "' is one word too many. Give the script's arguments with -F.");
        }
        Reading<Document> reading = read(call, given, runsCommand);
        if (!Submission.streamsMingle()) {
            reading.warnings().forEach(warning -> call.terminal().note("qsub: warning: " + warning));
        }
        Document spec = Submission.annotated(reading.result(), reading.warnings());
        if (spec.is("interactive")) {
            List<String> command = runsCommand && !given.operands().isEmpty()
                    ? List.of("/bin/sh", "-c", String.join(" ", given.operands()))
                    : SessionCommands.OWNERS_SHELL;
            spec = Submission.interactive(spec.without("script", "args").with("command", command), call.environment());
        }
        Document job = Submission.postOne(call.client(), spec);
        String warning = Submission.warning(job);
        if (warning != null && !Submission.streamsMingle()) {
            call.terminal().note("qsub: warning: " + warning);
        }
        if (spec.is("interactive")) {
            return SessionCommands.interact(call, job.text("id"));
        } else if (!given.has('z')) {
            call.terminal().println(TorqueId.of(job));
        }
        return 0;
    }

    private static Reading<Document> read(Invocation call, ShortOptions given, boolean runsCommand) {
        boolean scriptless = runsCommand || (given.has('I') && given.operands().isEmpty());
        SpecFile file = scriptless
                ? new SpecFile("-", "")
                : SpecFile.readScript(
                        call.environment(),
                        given.operands().isEmpty() ? "-" : given.operands().get(0),
                        "Name a script, or send one to standard input.");
        try {
            return Reading.of(
                    file.name(),
                    Site.behind(call::client),
                    warnings -> PbsScript.read(file, given, call.environment(), warnings));
        } catch (Failure e) {
            // Reading may ask the server for its resources, and a failure there says nothing of the script.
            throw (e.status() == Failure.FAILED && e.code() == null) ? Failure.of("invalid-value", e.messages()) : e;
        }
    }
}
