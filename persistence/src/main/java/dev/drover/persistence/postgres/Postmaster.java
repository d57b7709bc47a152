package dev.drover.persistence.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What a data directory's {@code postmaster.pid} says of the PostgreSQL that last ran there. */
record Postmaster(long pid, int port, boolean ready) {
    private static final int PORT_LINE = 3;
    private static final int STATUS_LINE = 7;

    /** The one that is running there now, if any. A file that a dead one left is removed. */
    static Optional<Postmaster> running(Path data) throws IOException {
        Path file = data.resolve("postmaster.pid");
        List<String> lines;
        try {
            lines = Files.readAllLines(file);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
        if (lines.size() <= PORT_LINE) {
            return Optional.empty();
        }
        Postmaster named = new Postmaster(
                Long.parseLong(lines.get(0).strip()),
                Integer.parseInt(lines.get(PORT_LINE).strip()),
                lines.size() > STATUS_LINE && lines.get(STATUS_LINE).strip().equals("ready"));
        if (named.isAlive()) {
            return Optional.of(named);
        }
        // PostgreSQL would take an unreaped or reused pid for a live server. Its shared memory still guards the data.
        Files.deleteIfExists(file);
        return Optional.empty();
    }

    private boolean isAlive() {
        try {
            String commandLine = new String(Files.readAllBytes(Path.of("/proc/" + pid + "/cmdline")), UTF_8);
            return commandLine.contains("cluster_name=drover\0") && commandLine.contains("port=" + port + "\0");
        } catch (IOException e) {
            return false;
        }
    }
}
