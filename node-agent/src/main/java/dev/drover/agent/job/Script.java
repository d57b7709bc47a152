package dev.drover.agent.job;

import dev.drover.protocol.Texts;
import java.util.List;

/** A job's script, as the kernel would need it. */
record Script(String text) {
    Script {
        text = Texts.withoutMark(text).replace("\r\n", "\n");
    }

    /**
     * Reads the {@code #!} line as Linux does: a program, and at most one argument. Doing that here lets a script run
     * from a directory that is mounted noexec.
     */
    List<String> interpreter(String shell) {
        String line = text.lines().findFirst().orElse("");
        String command = line.startsWith("#!") ? line.substring(2).strip() : "";
        return command.isEmpty() ? List.of(shell) : List.of(command.split("[ \t]+", 2));
    }
}
