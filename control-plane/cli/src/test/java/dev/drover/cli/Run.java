package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Environment;
import dev.drover.cli.syntax.CommandLine;
import dev.drover.cli.terminal.Terminal;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What one command printed, and its exit status. */
record Run(int status, String out, String err) {
    static Run of(Environment environment, String... words) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status =
                new CommandLine(Main.commands(), new Terminal(out, err, false, false), environment).run(List.of(words));
        return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** With no cluster configured, and nothing read from the real home. */
    static Run in(Path dir, String... words) {
        return of(new Environment(Map.of("HOME", dir.toString()), dir), words);
    }
}
