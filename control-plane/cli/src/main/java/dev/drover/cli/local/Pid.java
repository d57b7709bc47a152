package dev.drover.cli.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A process, as /proc shows it. */
record Pid(long number) {
    static Optional<Pid> read(Path file) {
        try {
            return Optional.of(new Pid(Long.parseLong(Files.readString(file)
                            .lines()
                            .findFirst()
                            .orElse("")
                            .strip())))
                    .filter(pid -> pid.number > 1);
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    Path proc(String entry) {
        return Path.of("/proc", Long.toString(number), entry);
    }

    /** Empty once the process has ended, also while it is a zombie. */
    String commandLine() {
        return text("cmdline");
    }

    boolean isFrozen() {
        return text("status").contains("\nState:\tT");
    }

    /** Through the shell's builtin, since the JDK sends only TERM and KILL, and /bin/kill may be missing. */
    void signal(String name) throws IOException {
        new ProcessBuilder("/bin/sh", "-c", "kill -s " + name + " " + number)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .onExit()
                .join();
    }

    private String text(String entry) {
        try {
            return new String(Files.readAllBytes(proc(entry)), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }
}
