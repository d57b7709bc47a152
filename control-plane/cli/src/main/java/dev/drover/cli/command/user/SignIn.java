package dev.drover.cli.command.user;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Endpoint;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code drover login} and {@code drover logout}. The browser brings the provider's code back to a port on loopback. */
public final class SignIn {
    private static final long USUAL_PORT = 7421;
    private static final long PATIENCE_MINUTES = 5;
    private static final String MADE_HERE = "signedIn";
    private static final Option CA_FILE =
            Option.of("--ca-file", "FILE", "The cluster's authority, unless this machine trusts its certificate");
    private static final Option PORT = Option.of(
            "--port", "N", "The port that the provider sends the browser back to (default " + USUAL_PORT + ")");

    private SignIn() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "login [URL]",
                        "Sign in to a cluster with the site's identity provider, for 12 hours",
                        "https://head.example.org:7420",
                        SignIn::logIn,
                        CA_FILE,
                        PORT),
                Command.of("logout", "Revoke the token that 'drover login' got", "", SignIn::logOut));
    }

    private static int logIn(Invocation call) throws IOException {
        Path file = Endpoint.ownFile(call.environment());
        Document last = saved(file);
        if (Files.exists(file) && !last.is(MADE_HERE)) {
            throw Failure.failed(
                    file
                            + " holds a token that 'drover login' did not get. Move it away, or set DROVER_CONFIG to another file.");
        }
        List<String> operands = call.arguments().operands();
        if (operands.size() > 1 || (operands.isEmpty() && !last.has("url"))) {
            throw Failure.usage("Name one cluster, as in 'drover login https://head.example.org:7420'.");
        }
        String url = operands.isEmpty() ? last.text("url") : operands.get(0);
        String authority = requireNonNullElse(
                call.arguments().text(CA_FILE), url.equals(last.find("url")) ? last.text("caFile") : "");
        Path caFile = authority.isEmpty() ? null : call.environment().path(authority);
        Client anonymous = new Client(Endpoint.checked(url, "none", caFile, "the URL"), call.terminal());
        String token = token(call, anonymous);

        Document user = new Client(Endpoint.checked(url, token, caFile, "the URL"), call.terminal())
                .send(Request.get("whoami"));
        try {
            revoke(call, last, file);
        } catch (Failure e) {
            call.terminal()
                    .warn("your last sign-in at " + last.text("url") + " stays good until it expires: "
                            + e.getMessage());
        }
        Files.createDirectories(file.toAbsolutePath().getParent());
        AtomicFiles.write(
                file,
                JsonText.pretty(Document.empty()
                                .with("url", url)
                                .with("token", token)
                                .with("caFile", caFile == null ? null : caFile.toString())
                                .with(MADE_HERE, true))
                        .getBytes(UTF_8));
        call.print(
                user,
                unused -> Text.harmless("Signed in as " + user.text("name") + ", with the role " + user.text("role"))
                        + "\n");
        return 0;
    }

    private static String token(Invocation call, Client cluster) throws IOException {
        int port = requireNonNullElse(call.arguments().read(PORT, Values.whole(1, 65535)), USUAL_PORT)
                .intValue();
        Document asked = Document.empty().with("redirectUri", "http://127.0.0.1:" + port + "/");
        Document begun = cluster.send(once(Request.post("sign-in").body(asked)));
        HttpServer listener;
        try {
            listener = HttpServer.create(
                    new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port), 0);
        } catch (BindException e) {
            throw Failure.failed("Port " + port
                    + " is in use. Try again when it is free, or give --port another that the provider knows.");
        }
        CompletableFuture<Map<String, String>> answer = new CompletableFuture<>();
        listener.createContext("/", visit -> receive(visit, begun.text("state"), answer));
        listener.start();
        try {
            call.terminal().note("Open this in a browser on this machine:");
            call.terminal().note(begun.text("url"));
            Map<String, String> fields = answer.completeOnTimeout(
                            Map.of("error", "no answer within " + PATIENCE_MINUTES + " minutes"),
                            PATIENCE_MINUTES,
                            TimeUnit.MINUTES)
                    .join();
            if (!fields.containsKey("code")) {
                throw Failure.failed(
                        "You are not signed in: " + fields.getOrDefault("error_description", fields.get("error"))
                                + ". Run 'drover login' again.");
            }
            return cluster.send(once(Request.post("sign-in", "finish")
                            .body(asked.with("code", fields.get("code")).with("verifier", begun.text("verifier")))))
                    .text("token");
        } finally {
            listener.stop(0);
        }
    }

    /** The provider takes a code only once. */
    private static Request once(Request request) {
        return request.within(Duration.ofSeconds(30), Duration.ZERO);
    }

    private static void receive(HttpExchange visit, String state, CompletableFuture<Map<String, String>> answer)
            throws IOException {
        Map<String, String> fields = Stream.of(
                        requireNonNullElse(visit.getRequestURI().getRawQuery(), "")
                                .split("&", -1))
                .map(pair -> pair.split("=", 2))
                .filter(pair -> pair.length == 2)
                .collect(Collectors.toMap(
                        pair -> pair[0], pair -> URLDecoder.decode(pair[1], UTF_8), (first, later) -> first));
        boolean ours = state.equals(fields.get("state"));
        byte[] page = (ours
                        ? "You can close this page, and go back to your terminal."
                        : "This is not the sign-in that drover login began.")
                .getBytes(UTF_8);
        try (visit) {
            visit.getResponseHeaders().set("Content-Type", "text/plain");
            visit.sendResponseHeaders(ours ? 200 : 400, page.length);
            visit.getResponseBody().write(page);
        }
        if (ours) {
            answer.complete(fields);
        }
    }

    /** The cluster's address is kept for the next login. */
    private static int logOut(Invocation call) throws IOException {
        Path file = Endpoint.ownFile(call.environment());
        Document last = saved(file);
        if (!last.is(MADE_HERE) || !last.has("token")) {
            throw Failure.failed(
                    "You have not signed in with 'drover login'. To end any other token, use 'drover token revoke'.");
        }
        revoke(call, last, file);
        AtomicFiles.write(file, JsonText.pretty(last.without("token")).getBytes(UTF_8));
        call.terminal().note("Signed out of " + last.text("url"));
        return 0;
    }

    private static void revoke(Invocation call, Document last, Path file) {
        try {
            if (last.has("token")) {
                new Client(
                                Endpoint.checked(
                                        last.text("url"),
                                        last.text("token"),
                                        last.has("caFile") ? Path.of(last.text("caFile")) : null,
                                        file.toString()),
                                call.terminal())
                        .send(Request.post("sign-out"));
            }
        } catch (Failure e) {
            if (!"unauthenticated".equals(e.code())) {
                throw e;
            }
        }
    }

    private static Document saved(Path file) throws IOException {
        return Files.exists(file) ? JsonText.read(Files.readAllBytes(file), file.toString()) : Document.empty();
    }
}
