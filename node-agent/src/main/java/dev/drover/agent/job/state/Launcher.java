package dev.drover.agent.job.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Talks to {@code drover-supervise serve}, which forks and watches the supervisors, and replaces it if it dies. */
public final class Launcher implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Launcher.class);
    private static final Duration START_DEADLINE = Duration.ofSeconds(20);
    private static final Duration RESTART_PAUSE = Duration.ofMillis(500);

    /** Called on the launcher's thread. */
    public interface Listener {
        /** The job's supervisor is alive, and its record may say more than it did. */
        void changed(String name);

        /** The job has no supervisor, and gets none unless it is asked for. */
        void gone(String name);

        /** A new launcher watches nothing, and what was said to the old one may be lost. */
        void replaced();
    }

    private final ProcessBuilder command;
    private final Listener listener;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private volatile @Nullable Process process;
    private volatile boolean closed;
    private boolean answered;
    private volatile boolean broken;

    public Launcher(Path program, Path directory, Listener listener) {
        this.listener = listener;
        command = new ProcessBuilder(program.toString(), "serve")
                .directory(directory.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        command.environment().clear();
    }

    public void start() throws IOException, InterruptedException {
        Threads.named("launcher").newThread(this::keepRunning).start();
        try {
            ready.get(START_DEADLINE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            String cause =
                    e.getCause() == null ? "it did not answer" : e.getCause().getMessage();
            throw new IOException(
                    "Cannot start " + command.command().get(0) + ": " + cause + ". Build or install Drover again.", e);
        }
    }

    /** It has died, and the latest try to replace it has failed. */
    public boolean isBroken() {
        return broken;
    }

    /** Gives the job a supervisor if it has none. That launches the job, or clears up after an earlier launch. */
    void supervise(String name) {
        send("supervise " + name);
    }

    /** Is answered with {@code changed} or {@code gone}. */
    void watch(String name) {
        send("watch " + name);
    }

    void stop(String name, Duration grace, @Nullable String reason) {
        send("tell " + name + " stop " + grace.toMillis() + " "
                + requireNonNullElse(reason, "").replace('\n', ' '));
    }

    void suspend(String name, long serial, boolean suspended) {
        send("tell " + name + " suspend " + serial + (suspended ? " 1" : " 0"));
    }

    void setWalltime(String name, long serial, long seconds) {
        send("tell " + name + " walltime " + serial + " " + seconds);
    }

    public void signal(String name, int number, boolean keeper, String whom) {
        send("tell " + name + " signal " + number + (keeper ? " 1 " : " 0 ") + whom);
    }

    public void startSession(String name, String session) {
        send("tell " + name + " session " + session);
    }

    /** A name for its directory that is short enough for a socket's path, however deep that directory is. */
    public Path shortCut() {
        return Path.of("/proc/" + requireNonNull(process).pid() + "/cwd");
    }

    /** Lets the supervisor with this pid launch a job that has leases. */
    void guarded(String name, String supervisorPid) {
        send("tell " + name + " guarded " + supervisorPid);
    }

    void fenced(String name, Duration grace) {
        send("tell " + name + " fenced " + grace.toMillis());
    }

    private void send(String line) {
        try {
            OutputStream input = requireNonNull(process).getOutputStream();
            input.write((line + "\n").getBytes(UTF_8));
            input.flush();
        } catch (IOException e) {
            LOG.debug("The launcher missed '{}', which its successor will be told", line, e);
        }
    }

    private void keepRunning() {
        while (!closed) {
            try {
                listen();
            } catch (IOException e) {
                broken = !answered;
                if (ready.completeExceptionally(e) || closed) {
                    return;
                }
                LOG.warn("Replacing the jobs' launcher: {}", e.getMessage());
            }
            try {
                Thread.sleep(RESTART_PAUSE.toMillis());
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    private void listen() throws IOException {
        answered = false;
        Process started = command.start();
        process = started;
        try (BufferedReader lines = started.inputReader(UTF_8)) {
            if (closed || !"ready 1".equals(lines.readLine())) {
                throw new IOException("it failed, or is of another version");
            }
            answered = true;
            broken = false;
            if (!ready.complete(true)) {
                listener.replaced();
            }
            for (String line; (line = lines.readLine()) != null; ) {
                String name = line.substring(line.indexOf(' ') + 1);
                if (line.startsWith("gone ")) {
                    listener.gone(name);
                } else {
                    listener.changed(name);
                }
            }
            throw new IOException("it exited");
        } finally {
            started.destroyForcibly();
        }
    }

    /** The supervisors go on. */
    @Override
    public void close() {
        closed = true;
        Process running = process;
        if (running != null) {
            running.destroyForcibly();
        }
    }
}
