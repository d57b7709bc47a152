package dev.drover.agent;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.RefusedException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.concurrent.ExecutionException;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** {@code drover agent}. */
public final class Main {
    private static final int FAILED = 1;
    private static final int BAD_USAGE = 2;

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
            } else if (options.shutDown) {
                try (Agent agent = new Agent(options.settings())) {
                    agent.shutDown();
                }
            } else {
                serve(options.settings());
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
    private static void serve(Agent.Settings settings) throws IOException, InterruptedException {
        settings.server().authorization();
        Agent agent = new Agent(settings);
        Runtime.getRuntime().addShutdownHook(new Thread(agent::close, "exit"));
        agent.start();
        Thread.currentThread().join();
    }

    private static int fail(int status, String message) {
        System.err.println("drover: " + message);
        return status;
    }
}
