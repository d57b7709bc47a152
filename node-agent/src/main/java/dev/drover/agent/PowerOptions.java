package dev.drover.agent;

import static dev.drover.agent.Flags.require;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Durations;
import dev.drover.protocol.PowerSaving;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how the host sleeps and wakes. */
final class PowerOptions {
    @Option(
            names = "--sleep-command",
            paramLabel = "COMMAND",
            description = "Put this host to sleep with this shell command when it is idle (default: never).")
    @Nullable
    String sleepCommand;

    @Option(
            names = "--sleep-after",
            paramLabel = "DURATION",
            description = "How long it must have had no work (default: 30m).")
    @Nullable
    String sleepAfter;

    @Option(
            names = "--wake-on-lan",
            paramLabel = "MAC[@ADDRESS[:PORT]]",
            description = "The card to wake it by (default: the servers' --wake-command).")
    @Nullable
    String wakeOnLan;

    PowerSaving checked() {
        require(
                sleepCommand != null || sleepAfter == null,
                "--sleep-after does nothing without --sleep-command.",
                "Give both, or neither.");
        require(
                sleepCommand == null || !sleepCommand.isBlank(),
                "--sleep-command is empty.",
                "Give one, such as 'systemctl suspend'.");
        long seconds = Durations.seconds(Durations.parse(requireNonNullElse(sleepAfter, "30m")));
        require(seconds > 0, "--sleep-after is zero.", "Give a duration like 30m.");
        return new PowerSaving(
                sleepCommand == null ? null : seconds,
                wakeOnLan == null ? null : PowerSaving.WakeOnLan.parse(wakeOnLan));
    }
}
