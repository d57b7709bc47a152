package dev.drover.agent;

import static dev.drover.agent.Flags.require;

import dev.drover.agent.lease.LeaseSettings;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how the holders of leases are fenced. */
final class LeaseOptions {
    @Option(
            names = "--watchdog",
            paramLabel = "DEVICE",
            description =
                    "Have this watchdog reset the host if a lease's holder cannot be ended in time (default: none).")
    @Nullable
    Path watchdog;

    /** The device is only looked at, because to open it is to arm it. */
    void check() {
        if (watchdog != null) {
            require(
                    watchdog.toAbsolutePath().toString().chars().noneMatch(Character::isISOControl)
                            && Files.exists(watchdog)
                            && !Files.isRegularFile(watchdog)
                            && !Files.isDirectory(watchdog),
                    "--watchdog " + watchdog + " is not a device.",
                    "Name one such as /dev/watchdog, and load its driver.");
            require(
                    Files.isWritable(watchdog),
                    "This account may not write to --watchdog " + watchdog + ".",
                    "Run the agent as root.");
        }
    }

    LeaseSettings settings(Path program, String hostName) {
        return new LeaseSettings(program, watchdog == null ? null : watchdog.toAbsolutePath(), hostName);
    }
}
