package dev.drover.cli.local;

import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The private PostgreSQL, which the server starts and which outlives it. */
record Postgres(DataDir dir) {
    private static final Duration GRACE = Duration.ofSeconds(30);

    boolean isRunning() {
        return postmaster().isPresent();
    }

    /** It would keep the server from ever being ready, with nothing in any log. */
    void refuseIfFrozen() {
        postmaster().filter(Pid::isFrozen).ifPresent(pid -> {
            throw Failure.failed(
                    "PostgreSQL is frozen. Let it go on with kill -CONT " + pid.number() + ", or run drover down.");
        });
    }

    /** A fast shutdown first, then an immediate one, from which it recovers by its log. */
    void stop() throws IOException {
        for (String signal : List.of("INT", "QUIT", "KILL")) {
            Optional<Pid> pid = postmaster();
            if (pid.isPresent()) {
                pid.get().signal(signal);
                pid.get().signal("CONT");
                Poll.until(GRACE, () -> pid.get().commandLine().isEmpty());
            }
        }
        if (isRunning()) {
            throw Failure.failed("PostgreSQL will not end. Run the command as the user who started it.");
        }
        Files.deleteIfExists(dir.run("postgres.pid"));
    }

    private Optional<Pid> postmaster() {
        return Pid.read(dir.run("postgres.pid"))
                .filter(pid -> pid.commandLine().contains("cluster_name=drover") && worksHere(pid));
    }

    private boolean worksHere(Pid pid) {
        try {
            return Files.readSymbolicLink(pid.proc("cwd"))
                    .startsWith(dir.root().resolve("postgres").toRealPath());
        } catch (AccessDeniedException e) {
            // Root in a container may signal another user's process, but not look at its directory.
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
