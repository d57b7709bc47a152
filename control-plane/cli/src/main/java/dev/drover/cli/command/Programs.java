package dev.drover.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Client;
import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs the system's own programs for files, such as tar. */
public final class Programs {
    private Programs() {}

    /** Gives the reader its output. A failure is told in the program's own first line, after {@code doing}. */
    public static <T> T run(String doing, List<String> command, Client.Reader<T> reader) throws IOException {
        Path complaints = Files.createTempFile("drover-", ".err");
        Process process = null;
        try {
            process = new ProcessBuilder(command)
                    .redirectError(complaints.toFile())
                    .start();
            T result = reader.read(process.getInputStream());
            if (process.onExit().join().exitValue() != 0) {
                throw Failure.failed("Cannot " + doing + ": "
                        + new String(Files.readAllBytes(complaints), UTF_8)
                                .lines()
                                .findFirst()
                                .orElse(command.get(0) + " failed")
                        + ".");
            }
            return result;
        } finally {
            if (process != null) {
                process.destroyForcibly();
            }
            Files.delete(complaints);
        }
    }

    public static void run(String doing, String... command) throws IOException {
        run(doing, List.of(command), InputStream::readAllBytes);
    }
}
