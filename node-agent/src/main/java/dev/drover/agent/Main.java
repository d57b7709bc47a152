package dev.drover.agent;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.host.Cgroups;
import dev.drover.agent.link.ControlPlane;
import dev.drover.agent.link.Enrolment;
import dev.drover.agent.link.Vouching;
import dev.drover.agent.user.SocketFile;
import dev.drover.agent.user.TokenSocketServer;
import dev.drover.protocol.Json;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Variables;
import dev.drover.protocol.api.Page;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** {@code drover agent}. */
public final class Main {
    private static final int FAILED = 1;
    private static final int BAD_USAGE = 2;
    private static final Duration DOWN_GRACE = Duration.ofSeconds(5);

    private Main() {}

    public static void main(String[] arguments) throws InterruptedException {
        // Whatever thread died, the agent is now partly deaf. Its work outlives it, so the safe course is to exit.
        Thread.setDefaultUncaughtExceptionHandler((thread, fault) -> {
            try {
                LoggerFactory.getLogger(Main.class).error("Thread {} failed", thread.getName(), fault);
                System.err.println(
                        "drover: The agent failed: " + fault + ". Start it again; its work is still running.");
            } finally {
                Runtime.getRuntime().halt(FAILED);
            }
        });
        System.exit(run(arguments));
    }

    private static int run(String[] arguments) throws InterruptedException {
        Options options = new Options();
        CommandLine line = new CommandLine(options)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false);
        try {
            line.parseArgs(arguments);
            if (options.help) {
                line.usage(System.out);
                return 0;
            }
            if (options.examine) {
                System.out.println(Json.write(new Page<>(Doctor.examine(options.dataDir()), null)));
                return 0;
            }
            options.check();
            Variables.check(System.getenv());
            Inheritance.dropSecrets();
            StateReserve.keep(options.dataDir().resolve("agent"));
            AgentLock lock = AgentLock.take(options.dataDir());
            Path state = Files.createDirectories(options.dataDir().resolve("agent"));
            // Before any program is started: one that stayed in the agent's cgroup would keep the limits from being
            // enabled.
            Cgroups cgroups = options.cgroups == Options.Tracking.AUTO ? Cgroups.open(state) : Cgroups.OFF;
            if (options.endsWork()) {
                shutDown(options, lock, state, cgroups);
            } else {
                serve(options, lock, state, cgroups);
            }
            return 0;
        } catch (CommandLine.ParameterException e) {
            return fail(BAD_USAGE, e.getMessage() + ". See 'drover agent --help'.");
        } catch (RefusedException e) {
            return fail(BAD_USAGE, e.refusal().detail());
        } catch (FileSystemException e) {
            String why = requireNonNullElse(e.getReason(), e.getClass().getSimpleName());
            return fail(
                    FAILED,
                    "Cannot use " + e.getFile() + " (" + why + "). Give a --data-dir that this account can write.");
        } catch (IOException | ExecutionException e) {
            return fail(FAILED, requireNonNullElse(e.getMessage(), e.toString()));
        }
    }

    /** Runs until a signal ends the JVM. */
    private static void serve(Options options, AgentLock lock, Path state, Cgroups cgroups)
            throws IOException, InterruptedException {
        SocketFile socket = options.socket.open(state);
        if (socket != null) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> close(socket), "exit-socket"));
        }
        Enrolment enrolment = options.link.enrol(state);
        ControlPlane server = enrolment.controlPlane(state, options.link.replaces);
        server.authorization();
        if (socket != null) {
            Vouching vouching = new Vouching(server, JobOptions.supervisor());
            TokenSocketServer.open(
                    socket,
                    vouching::vouchFor,
                    vouching.refusal(429, "This host's agent has too many callers. Try again shortly."));
            LoggerFactory.getLogger(Main.class).info("Users get their tokens at {}", socket.path());
        }
        Agent agent = new Agent(options.settings(server, socket == null ? null : socket.path()), lock, state, cgroups);
        Runtime.getRuntime().addShutdownHook(new Thread(agent::close, "exit"));
        agent.start();
        Thread.currentThread().join();
    }

    private static void close(SocketFile socket) {
        try {
            socket.close();
        } catch (IOException e) {
            LoggerFactory.getLogger(Main.class).warn("Cannot remove {}: {}", socket.path(), e.toString());
        }
    }

    /** Never joins: the work must end whether or not a server will hear of it. */
    private static void shutDown(Options options, AgentLock lock, Path state, Cgroups cgroups)
            throws IOException, InterruptedException, ExecutionException {
        Enrolment kept = Enrolment.read(state).orElse(null);
        ControlPlane server = kept == null ? ControlPlane.NONE : kept.controlPlane(state, null);
        try (Agent agent = new Agent(options.settings(server, null), lock, state, cgroups)) {
            if (options.hostStopping) {
                agent.shutDown("its host was shut down", options.hostStopGrace());
            } else {
                agent.shutDown("stopped by drover down", DOWN_GRACE);
            }
        }
        SocketFile.removePrivate(state);
    }

    private static int fail(int status, String message) {
        System.err.println("drover: " + message);
        return status;
    }
}
