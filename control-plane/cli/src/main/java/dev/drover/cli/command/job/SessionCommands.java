package dev.drover.cli.command.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.api.job.SessionSpec;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** The commands that reach into a running job: {@code job exec}, {@code job signal}, {@code rsh}, and an interactive submit. */
public final class SessionCommands {
    /** The host sets SHELL from the owner's account there. */
    public static final List<String> OWNERS_SHELL = List.of("/bin/sh", "-c", "exec \"$SHELL\"");

    private static final Option HOST = Option.of("--host", "HOST", "Which of its hosts (default: the first)");
    private static final Option TTY =
            Option.flag("--tty", "Run it on a terminal").or("-t");
    private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(2);
    private static final Duration BRIEF = Duration.ofSeconds(5);

    /** As a shell gives it for Ctrl-C. The cancel can be seen before the JVM has exited by the signal. */
    private static final int INTERRUPTED = 130;

    private SessionCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "job exec JOB COMMAND...",
                        "Run a command inside a running job's slot",
                        "41 --host n2 -- ps -f",
                        SessionCommands::exec,
                        HOST,
                        TTY),
                Command.of(
                        "job signal JOB SIGNAL",
                        "Send a signal to all of a running job's processes",
                        "41 USR1",
                        SessionCommands::signal),
                Command.of(
                        "rsh HOST COMMAND...",
                        "From inside a job, run a shell command on one of its hosts",
                        "n2 uname -n",
                        SessionCommands::rsh));
    }

    public static String term(Environment environment) {
        return requireNonNullElse(environment.get("TERM"), "dumb");
    }

    private static int signal(Invocation call) {
        Request request = Request.post("jobs", call.operand(0), "signal")
                .body(Document.empty().with("signal", call.operand(1)));
        // A second try could deliver it twice.
        call.client().send(request.within(request.timeout(), Duration.ZERO));
        return 0;
    }

    private static int exec(Invocation call) {
        Arguments given = call.arguments();
        // By id, since a name may come to mean another job.
        String id = call.client().send(Request.get("jobs", call.operand(0))).text("id");
        Session session = new Session(call.client(), call.terminal(), id, given.text(HOST), Request.randomKey());
        session.start(given.afterFirst(), given.has(TTY) ? term(call.environment()) : null);
        return attach(session, given.has(TTY));
    }

    /** What a command prints in a running job's slot on its first host. */
    public static byte[] output(Client client, String id, List<String> command) {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        Session session = new Session(
                client,
                new Terminal(printed, OutputStream.nullOutputStream(), false, false),
                id,
                null,
                Request.randomKey());
        session.start(command, null);
        session.attach(false);
        return printed.toByteArray();
    }

    private static int rsh(Invocation call) {
        String id = call.environment().get("DROVER_JOB_ID");
        if (id == null) {
            throw Failure.usage(
                    "DROVER_JOB_ID is not set, so this is not inside a job. Use 'drover job exec JOB --host HOST -- COMMAND'.");
        }
        List<String> command =
                List.of("/bin/sh", "-c", String.join(" ", call.arguments().afterFirst()));
        String name = Request.randomKey();
        // Nobody is there to try again, and a job must not fail because it began while the servers were away.
        for (Instant deadline = Instant.now().plus(LONGEST_OUTAGE); ; Client.pause(Duration.ofSeconds(1))) {
            Session session;
            try {
                session = new Session(call.inJobsCluster().client(), call.terminal(), id, call.operand(0), name);
                session.start(command, null);
            } catch (Failure e) {
                if (e.status() != Failure.UNREACHABLE || Instant.now().isAfter(deadline)) {
                    throw new Failure(Session.BROKEN, e.getMessage());
                }
                continue;
            }
            return attach(session, false);
        }
    }

    private static int attach(Session session, boolean onTerminal) {
        try {
            return session.attach(onTerminal);
        } catch (Failure e) {
            throw e.status() == Failure.CLOSED_PIPE ? e : new Failure(Session.BROKEN, e.getMessage());
        }
    }

    /** Waits for an interactive job, and gives it this terminal. A job that its user has left is cancelled. */
    public static int interact(Invocation call, String id) {
        AtomicBoolean interrupted = new AtomicBoolean();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            interrupted.set(true);
            cancel(call, id);
        }));
        Instant never = Instant.now().plus(Workloads.FOR_EVER);
        try {
            call.terminal().note("Job " + id + " is waiting for its slot. Ctrl-C cancels it.");
            Document job = Workloads.JOBS.await(call, id, Workloads.JOB_BEGUN, never);
            if (Workloads.JOB_ENDS.contains(job.text("state"))) {
                call.terminal().note(Workloads.JOBS.describe(job) + ".");
                return interrupted.get() ? INTERRUPTED : Failure.FAILED;
            }
            call.terminal().note("Job " + id + " is running on " + job.text("host") + ".");
            int status = attach(new Session(call.client(), call.terminal(), id, null, SessionSpec.OF_THE_JOB), true);
            // Only the job can say that it was its walltime, or an operator, that ended the shell.
            call.terminal()
                    .note(Workloads.JOBS.describe(call.client()
                                    .send(Request.get("jobs", id, "wait").query("timeoutSeconds", BRIEF.toSeconds())))
                            + ".");
            return status;
        } catch (Failure e) {
            cancel(call, id);
            throw e;
        }
    }

    private static void cancel(Invocation call, String id) {
        try {
            Document job = call.client().send(Request.post("jobs", id, "cancel").within(BRIEF, BRIEF));
            call.terminal().note(Workloads.JOBS.describe(job) + ".");
        } catch (Failure e) {
            call.terminal().error(e.getMessage());
        }
    }
}
