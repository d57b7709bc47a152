package dev.drover.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.WebSocketChannel;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.http.WebSocketHandshakeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;

/** Calls the API, trying again while that can help, and turns each refusal into a {@link Failure}. */
public final class Client {
    private static final int PAGE_SIZE = 10_000;
    private static final int MOST_PROBLEM_BYTES = 1 << 16;
    /** A stream that stayed open for this long was being served, even if it had nothing to say. */
    private static final Duration SERVED = Duration.ofSeconds(10);

    private final Endpoint endpoint;
    private final Terminal terminal;
    private final Dialler dialler;
    private volatile boolean reached;

    /** Takes in a response's body. */
    public interface Reader<T> {
        T read(InputStream body) throws IOException;
    }

    /** Takes in part of a log. {@code offset} is where the server says that it starts, or else -1. */
    public interface LogReader<T> {
        T read(long offset, InputStream body) throws IOException;
    }

    public Client(Endpoint endpoint, Terminal terminal) {
        this.endpoint = endpoint;
        this.terminal = terminal;
        this.dialler = new Dialler(endpoint);
    }

    public Document send(Request request) {
        byte[] body = stream(() -> request, InputStream::readAllBytes);
        return body.length == 0 ? Document.empty() : JsonText.read(body, "The answer from " + endpoint);
    }

    /** The user whose token this is. */
    public String ownName() {
        return send(Request.get("whoami")).text("name");
    }

    /** Every page of a list. */
    public List<Document> list(Request request) {
        List<Document> items = new ArrayList<>();
        String cursor = null;
        do {
            Document page = send(request.query("limit", PAGE_SIZE).query("cursor", cursor));
            items.addAll(page.list("items", Document.class));
            cursor = page.find("next");
        } while (cursor != null);
        return items;
    }

    /** Hands the body to a reader. If it breaks off, asks {@code rest} for the request that resumes it. */
    public <T> T stream(Supplier<Request> rest, Reader<T> reader) {
        return streamLog(rest, (offset, body) -> reader.read(body));
    }

    public <T> T streamLog(Supplier<Request> rest, LogReader<T> reader) {
        Request request = rest.get();
        Retries retries = new Retries(request.patience());
        boolean justRenewed = false;
        while (true) {
            Instant answered = null;
            Duration retryAfter = Duration.ZERO;
            Failure failure;
            try {
                HttpURLConnection connection = open(request);
                int status = connection.getResponseCode();
                if (status / 100 == 2) {
                    answered = Instant.now();
                    justRenewed = false;
                    try (InputStream body = connection.getInputStream()) {
                        return reader.read(connection.getHeaderFieldLong("Drover-Offset", -1), body);
                    }
                }
                Document problem = problem(connection);
                failure = Failure.refused(problem.find("code"), problem.text("detail"));
                if (status == 401 && endpoint.socket() != null && !justRenewed) {
                    // A token from the socket is short-lived, and a wait may outlast it.
                    try {
                        dialler.renewToken();
                        justRenewed = true;
                        continue;
                    } catch (Failure e) {
                        if (e.status() != Failure.UNREACHABLE) {
                            throw e;
                        }
                        failure = e;
                    }
                } else if ((status != 429 && status != 503)
                        || problem.text("code").equals("host-unreachable")) {
                    throw failure;
                }
                dialler.passOver();
                retryAfter = Duration.ofSeconds(connection.getHeaderFieldInt("Retry-After", 0));
            } catch (IOException e) {
                failure = unreachable(e);
                dialler.passOver();
                if (!reached) {
                    throw failure;
                } else if (e instanceof SocketTimeoutException
                        && !dialler.hasChoice()
                        && answered == null
                        && request.timeout().compareTo(request.patience()) >= 0) {
                    throw givingUp(request, failure);
                }
            }
            Request next = rest.get();
            if (!next.target().equals(request.target())
                    || (answered != null && answered.plus(SERVED).isBefore(Instant.now()))) {
                retries.reset();
            } else {
                terminal.progress("Trying again: " + failure.getMessage());
            }
            if (!retries.awaitNext(retryAfter)) {
                throw givingUp(request, failure);
            }
            request = next;
        }
    }

    /** It is tried once. Send a plain request first, which finds a server that answers and renews the token. */
    public WebSocketChannel socket(Request request) {
        try {
            return dialler.socket(request);
        } catch (WebSocketHandshakeException e) {
            Document problem = e.getResponse().body() instanceof String body && body.startsWith("{")
                    ? JsonText.read(body.getBytes(UTF_8), "The answer from " + endpoint)
                    : Document.empty()
                            .with("detail", endpoint + " takes no WebSocket. If it is a proxy, let it pass them.");
            throw Failure.refused(problem.find("code"), problem.text("detail"));
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /** Asks once whether the server and its database answer. */
    public boolean isReady() {
        try {
            HttpURLConnection connection =
                    open(new Request("GET", "/readyz", null, null, Duration.ofSeconds(2), Duration.ZERO));
            boolean ready = connection.getResponseCode() == 200;
            connection.disconnect();
            return ready;
        } catch (IOException e) {
            dialler.passOver();
            return false;
        }
    }

    /** Call it before exiting: the JVM would wait 0.3 s for any thread that is still reading a socket. */
    public static void hangUp() {
        try {
            Dialler.closeRelays();
        } catch (IOException e) {
            // The exit closes them anyway.
        }
    }

    public static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Failure.failed("Interrupted.");
        }
    }

    private HttpURLConnection open(Request request) throws IOException {
        HttpURLConnection connection = dialler.connect(request);
        reached = true;
        Request.Body body = request.body();
        if (body != null) {
            try (OutputStream out = connection.getOutputStream()) {
                body.writeTo(out);
            }
        }
        return connection;
    }

    private Document problem(HttpURLConnection connection) throws IOException {
        try (InputStream body = connection.getErrorStream()) {
            if (body != null && String.valueOf(connection.getContentType()).contains("json")) {
                Document problem = JsonText.read(body.readNBytes(MOST_PROBLEM_BYTES), "The answer from " + endpoint);
                if (problem.has("detail")) {
                    return problem;
                }
            }
        }
        return Document.empty()
                .with(
                        "detail",
                        endpoint + " answered with HTTP status " + connection.getResponseCode()
                                + " and no reason. Check that it is a Drover server, and read its log.");
    }

    private Failure unreachable(IOException fault) {
        return new Failure(
                Failure.UNREACHABLE,
                "No answer from " + endpoint + " (" + Failure.describe(fault)
                        + (fault instanceof SSLException
                                ? "). It has not proved itself the cluster's server, so it was told nothing. Set DROVER_CA_FILE to a copy of a server's server/ca.pem, and use the server's own --address."
                                : "). Start the cluster with 'drover up', or check the address."));
    }

    private static Failure givingUp(Request request, Failure last) {
        return request.key() == null
                ? last
                : new Failure(
                        last.status(),
                        last.getMessage()
                                + " The request may have been accepted: to repeat it safely, add --idempotency-key "
                                + Text.quoted(request.key().command()) + ".");
    }
}
