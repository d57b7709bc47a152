package dev.drover.agent;

import static dev.drover.agent.Flags.require;

import dev.drover.protocol.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of the site's health check. */
final class HealthOptions {
    @Option(
            names = "--health-command",
            paramLabel = "COMMAND",
            description =
                    "A shell command that checks this host. While it fails, the host takes no new work, and shows its last line.")
    @Nullable
    String command;

    @Option(
            names = "--health-interval",
            paramLabel = "DURATION",
            description = "The pause between two health checks (default: ${DEFAULT-VALUE}).")
    String interval = "1m";

    @Option(
            names = "--health-timeout",
            paramLabel = "DURATION",
            description = "A health check that takes longer has failed (default: ${DEFAULT-VALUE}).")
    String timeout = "30s";

    HealthCheck.Settings settings() {
        require(
                command == null || !command.isBlank(),
                "--health-command is blank.",
                "Give a shell command, or leave it out.");
        return new HealthCheck.Settings(
                command, checked("--health-interval", interval), checked("--health-timeout", timeout));
    }

    private static Duration checked(String flag, String text) {
        Duration duration = Durations.parse(text);
        require(
                duration.toSeconds() >= 1 && duration.compareTo(Duration.ofDays(1)) <= 0,
                flag + " is out of range.",
                "Give 1s to a day.");
        return duration;
    }
}
