package dev.drover.cli.local;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Endpoint;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.Durations;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Stream;

/** The directory that holds one local cluster. */
record DataDir(Path root) {
    static final Option OPTION =
            Option.of("--data-dir", "DIR", "Where the cluster lives (default ~/.local/share/drover)");

    private static final Duration LONGEST_TURN = Duration.ofMinutes(5);

    static DataDir of(Invocation call) {
        String named = call.arguments().text(OPTION);
        return new DataDir(
                named == null
                        ? call.environment().dataDir()
                        : call.environment().path(named));
    }

    Path run(String name) {
        return root.resolve("run").resolve(name);
    }

    Path log(String name) {
        return root.resolve("log").resolve(name + ".log");
    }

    Path settings() {
        return root.resolve("up.json");
    }

    Path clientFile() {
        return root.resolve(Endpoint.FILE_NAME);
    }

    Path adminToken() {
        return root.resolve("server/admin.token");
    }

    Path hostCredential() {
        return root.resolve("agent/credential");
    }

    boolean exists() {
        return Files.isDirectory(root.resolve("run"));
    }

    void create() throws IOException {
        if (Files.exists(root) && !Files.isDirectory(root)) {
            throw Failure.failed(root + " is not a directory. Give another --data-dir.");
        }
        Files.createDirectories(root);
        // A directory that holds other things, such as /tmp or a home, is not ours to close.
        try (Stream<Path> entries = Files.list(root)) {
            if (entries.findAny().isEmpty()) {
                Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwx------"));
            }
        }
        Files.createDirectories(root.resolve("run"), permissions("rwx------"));
        Files.createDirectories(root.resolve("log"), permissions("rwx------"));
    }

    /** Waits until no other {@code up} or {@code down} is at work here. Closing the channel ends the turn. */
    FileChannel takeTurn(Terminal terminal) throws IOException {
        FileChannel lock = FileChannel.open(run("up.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (!Poll.until(LONGEST_TURN, () -> {
            boolean ours = lock.tryLock() != null;
            if (!ours) {
                terminal.progress("Waiting for another 'drover up' or 'drover down'");
            }
            return ours;
        })) {
            lock.close();
            throw Failure.failed("Another 'drover up' or 'drover down' has been at work in " + root + " for "
                    + Durations.format(LONGEST_TURN) + ". End it, then try again.");
        }
        return lock;
    }

    /** Replaces a file whole, readable by its owner alone. */
    static void save(Path file, Document content) throws IOException {
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        Files.deleteIfExists(draft);
        Files.createFile(draft, permissions("rw-------"));
        Files.writeString(draft, JsonText.pretty(content) + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private static FileAttribute<Set<PosixFilePermission>> permissions(String mode) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode));
    }
}
