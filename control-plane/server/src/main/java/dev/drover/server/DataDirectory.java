package dev.drover.server;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.postgres.PrivatePostgres;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/** A server's data directory, held under a lock for as long as the process lives. */
record DataDirectory(Path root, FileLock lock) {

    static DataDirectory claim(Path given) throws IOException, InterruptedException {
        Path root = given.toAbsolutePath();
        for (String part : List.of("run", "log", "server")) {
            Files.createDirectories(
                    root.resolve(part),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        FileChannel file =
                FileChannel.open(root.resolve("run/server.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        // drover up takes the lock for an instant to see whether a server is alive.
        for (int tries = 0; tries < 40; tries++, Thread.sleep(50)) {
            FileLock lock = file.tryLock();
            if (lock != null) {
                Path draft = Files.writeString(
                        root.resolve("run/server.pid.new"),
                        ProcessHandle.current().pid() + "\n");
                Files.move(draft, root.resolve("run/server.pid"), StandardCopyOption.ATOMIC_MOVE);
                return new DataDirectory(root, lock);
            }
        }
        throw new CannotStartException(
                "Another server is already running in " + root + ".", "Stop it, or give another --data-dir.");
    }

    Path own() {
        return root.resolve("server");
    }

    PrivatePostgres privatePostgres() throws IOException {
        return PrivatePostgres.in(
                root.resolve("postgres"), root.resolve("run/postgres.pid"), root.resolve("log/postgres.log"));
    }
}
