package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A signal for a job's processes: a Linux number, or a name in any case, with or without SIG.
 *
 * @param to {@code all} of them, which is the default; its {@code script} alone; or the tasks of its {@code steps}
 */
public record JobSignal(String signal, @Nullable String to) {
    private static final List<String> NAMES =
            List.of(("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT"
                            + " CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
                    .split(" "));

    public int number() {
        String text = requireNonNullElse(signal, "").strip().toUpperCase(Locale.ROOT);
        int number =
                text.matches("\\d{1,2}") ? Integer.parseInt(text) : NAMES.indexOf(text.replaceFirst("^SIG", "")) + 1;
        Checks.require(
                number >= 1 && number <= 64,
                "'" + Checks.shortened(text) + "' is not a signal.",
                "Give a name such as USR1, or a number from 1 to 64.");
        return number;
    }

    public String whom() {
        Checks.oneOf("to", to, "all", "script", "steps");
        return requireNonNullElse(to, "all");
    }
}
