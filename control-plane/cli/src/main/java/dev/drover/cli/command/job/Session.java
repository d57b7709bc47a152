package dev.drover.cli.command.job;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Relay;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.RawMode;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.terminal.Window;
import dev.drover.protocol.api.job.SessionInput;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Joins this program's standard streams to a command in a job's slot. Every request says how far its stream has come, so
 * one that an outage cut short is simply repeated.
 */
final class Session {
    /** As for ssh: the command's own status is unknown. */
    static final int BROKEN = 255;

    private static final Duration SILENCE = Duration.ofSeconds(30);
    private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(5);
    private static final Duration PARTING = Duration.ofSeconds(3);
    private static final long STILL_HERE_SECONDS = 20;

    private final Client client;
    private final Terminal terminal;
    private final String job;
    private final @Nullable String host;
    private final String name;
    private final Semaphore resized = new Semaphore(0);
    private final CompletableFuture<Integer> status = new CompletableFuture<>();

    Session(Client client, Terminal terminal, String job, @Nullable String host, String name) {
        this.client = client;
        this.terminal = terminal;
        this.job = job;
        this.host = host;
        this.name = name;
    }

    /** With a {@code term} it runs on a terminal. */
    void start(List<String> command, @Nullable String term) {
        client.send(Request.post("jobs", job, "sessions")
                .query("host", host)
                .body(Document.empty()
                        .with("name", name)
                        .with("command", command)
                        .with("term", term)));
    }

    /** Gives the command's exit status. The session is closed however this ends, short of SIGKILL. */
    int attach(boolean onTerminal) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> close(PARTING)));
        try (RawMode mode = onTerminal ? RawMode.enter(terminal) : null) {
            boolean sized = mode != null && mode.isTerminal();
            if (sized) {
                if (!Window.onChange(resized::release)) {
                    terminal.note("This Java cannot tell when the window's size changes.");
                }
                write(window());
            }
            Relay.start(status, () -> keepInTouch(sized));
            Relay.start(status, this::sendInput);
            Relay.start(status, this::copyOutput);
            int exit = status.join();
            // An interactive job holds its slot until it hears this.
            close(SILENCE);
            return exit;
        } catch (CompletionException e) {
            close(PARTING);
            throw e.getCause() instanceof Failure failure ? failure : e;
        }
    }

    private void copyOutput() {
        long out = 0;
        long err = 0;
        while (!status.isDone()) {
            Document news = send(Request.get("jobs", job, "sessions", name, "wait")
                    .query("stdoutOffset", out)
                    .query("stderrOffset", err));
            byte[] output = Base64.getDecoder().decode(news.text("stdout"));
            byte[] errors = Base64.getDecoder().decode(news.text("stderr"));
            terminal.write(output, output.length);
            terminal.writeError(errors);
            out += output.length;
            err += errors.length;
            if (news.has("exitCode")) {
                status.complete((int) news.number("exitCode"));
            }
        }
    }

    private void sendInput() throws IOException {
        byte[] buffer = new byte[SessionInput.MOST_BYTES];
        long offset = 0;
        for (int count = System.in.read(buffer); count >= 0; count = System.in.read(buffer)) {
            Document input = Document.empty()
                    .with("offset", offset)
                    .with("base64", Base64.getEncoder().encodeToString(Arrays.copyOf(buffer, count)));
            offset += count;
            // The host holds each answer back while the command is not reading.
            for (long taken = 0; taken < offset && !status.isDone(); ) {
                taken = write(input);
            }
        }
        write(Document.empty().with("offset", offset).with("end", true));
    }

    /** Without this, a reader who stalls our output would make the host think that we are gone. */
    private void keepInTouch(boolean sized) throws InterruptedException {
        while (!status.isDone()) {
            boolean changed = resized.tryAcquire(STILL_HERE_SECONDS, TimeUnit.SECONDS);
            resized.drainPermits();
            write(sized && changed ? window() : Document.empty());
        }
    }

    private static Document window() {
        return Window.now()
                .map(size -> Document.empty().with("rows", size.rows()).with("columns", size.columns()))
                .orElse(Document.empty());
    }

    private long write(Document input) {
        return send(Request.post("jobs", job, "sessions", name, "input").body(input))
                .number("inputBytes");
    }

    private Document send(Request request) {
        return client.send(request.query("host", host).within(SILENCE, LONGEST_OUTAGE));
    }

    private void close(Duration patience) {
        try {
            client.send(Request.delete("jobs", job, "sessions", name)
                    .query("host", host)
                    .within(patience, patience));
        } catch (Failure e) {
            // It is over already, or its host ends it once it has heard nothing for a while.
        }
    }
}
