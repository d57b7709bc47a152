package dev.drover.agent.job.session;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.agent.job.state.Launcher;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.SlotRequest;
import dev.drover.protocol.api.job.SessionInput;
import dev.drover.protocol.api.job.SessionSpec;
import dev.drover.protocol.api.job.SessionView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Passes a user's requests to a job's supervisor, or to a session's relay. It keeps nothing, so sessions outlive the agent. */
public final class Sessions implements AutoCloseable {
    private static final Duration LONGEST_START = Duration.ofSeconds(10);

    private final Path directory;
    private final Launcher launcher;
    private final Executor jobsThread;
    private final Relays relays = new Relays();

    public Sessions(Path directory, Launcher launcher, Executor jobsThread) throws IOException {
        this.directory = directory;
        this.launcher = launcher;
        this.jobsThread = jobsThread;
    }

    /** On the jobs' thread, for a job that is live. */
    public CompletableFuture<@Nullable SessionView> ask(String job, SlotRequest request) {
        if (request instanceof SlotRequest.Signal signal) {
            launcher.signal(job, signal.number(), signal.keeper(), signal.whom());
            return completedFuture(null);
        } else if (request instanceof SlotRequest.Start start) {
            return start(job, start.spec());
        } else if (request instanceof SlotRequest.Read read) {
            return call(job, read.session(), "read " + read.stdoutOffset() + " " + read.stderrOffset(), new byte[0]);
        } else if (request instanceof SlotRequest.Close close) {
            return call(job, close.session(), "close", new byte[0]).thenApply(closed -> null);
        }
        SlotRequest.Write write = (SlotRequest.Write) request;
        SessionInput input = write.input();
        byte[] bytes = input.bytes();
        return call(
                job,
                write.session(),
                "write " + requireNonNullElse(input.offset(), 0L) + " " + bytes.length
                        + (Boolean.TRUE.equals(input.end()) ? " 1 " : " 0 ") + requireNonNullElse(input.rows(), 0) + " "
                        + requireNonNullElse(input.columns(), 0),
                bytes);
    }

    private CompletableFuture<@Nullable SessionView> start(String job, SessionSpec spec) {
        Path socket = directory.resolve(socket(job, spec.name()));
        Path request = Path.of(socket + ".start");
        CompletableFuture<@Nullable SessionView> started = new CompletableFuture<>();
        try {
            if (!Files.exists(socket) && !Files.exists(request)) {
                Files.writeString(
                        request, requireNonNullElse(spec.term(), "") + "\0" + String.join("\0", spec.command()) + "\0");
            }
        } catch (IOException e) {
            request.toFile().delete();
            throw new Refusal(
                            Refusal.Code.NO_SPACE,
                            "The host cannot write to its agent's state directory.",
                            "Tell an operator.")
                    .exception();
        }
        launcher.startSession(job, spec.name());
        awaitStart(request, socket, System.nanoTime() + LONGEST_START.toNanos(), 2, started);
        return started;
    }

    /** The supervisor removes the request when it has dealt with it, which is as a rule before the first look. */
    private void awaitStart(
            Path request,
            Path socket,
            long deadline,
            long pauseMillis,
            CompletableFuture<@Nullable SessionView> started) {
        CompletableFuture.delayedExecutor(pauseMillis, TimeUnit.MILLISECONDS, jobsThread)
                .execute(() -> {
                    if (Files.exists(request) && System.nanoTime() - deadline < 0) {
                        awaitStart(request, socket, deadline, Math.min(2 * pauseMillis, 500), started);
                    } else if (Files.exists(socket)) {
                        started.complete(null);
                    } else {
                        request.toFile().delete();
                        started.completeExceptionally(new Refusal(
                                        Refusal.Code.WRONG_STATE,
                                        "The job takes no command on that host: it is starting, suspended or ending, or has 64 sessions there already.",
                                        "Try again when that is over.")
                                .exception());
                    }
                });
    }

    private CompletableFuture<@Nullable SessionView> call(String job, String session, String line, byte[] bytes) {
        String socket = socket(job, session);
        if (!Files.exists(directory.resolve(socket))) {
            throw new Refusal(
                            Refusal.Code.NOT_FOUND,
                            "The session is over: it was closed or killed, or its client was silent for too long.",
                            "Start another.")
                    .exception();
        }
        return relays.call(launcher.shortCut().resolve(socket), line, bytes).thenApply(view -> view);
    }

    private static String socket(String job, String session) {
        return "sessions/" + job + "_" + SessionSpec.checkName(session);
    }

    @Override
    public void close() {
        relays.close();
    }
}
