package dev.drover.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Where a cluster answers, and the token that it takes.
 *
 * @param url that of one server, or of several with commas between them
 * @param caFile the authority to trust, instead of the system's
 * @param authority the same as PEM text, for when no file is named
 * @param socket the agent that gave the token, and will give another when it lapses
 */
public record Endpoint(
        String url,
        String token,
        @Nullable Path caFile,
        @Nullable String authority,
        @Nullable Path socket) {
    public static final String SOCKET_VARIABLE = AgentProtocol.SOCKET_VARIABLE;
    public static final String FILE_NAME = "client.json";

    public Endpoint(String url, String token) {
        this(url, token, null, null, null);
    }

    List<String> servers() {
        return List.of(url.split(",", -1));
    }

    /** Asks the local agent only if nothing else names a cluster. */
    public static Endpoint find(Environment environment) {
        String named = environment.get(SOCKET_VARIABLE);
        if (named == null
                || environment.get("DROVER_URL") != null
                || environment.get("DROVER_CONFIG") != null
                || Files.exists(file(environment))) {
            return configured(environment);
        }
        return ofAgent(environment, environment.path(named), environment.get("DROVER_TOKEN"));
    }

    /** The cluster of the agent at this socket, with the agent's token unless the caller has its own. */
    public static Endpoint ofAgent(Environment environment, Path socket, @Nullable String own) {
        Document answer = AgentSocket.ask(socket, own == null);
        Endpoint found = checked(
                answer.text("url"),
                requireNonNullElse(own, answer.text("token")),
                caFile(environment),
                own == null ? socket.toString() : "DROVER_TOKEN");
        return new Endpoint(
                found.url(), found.token(), found.caFile(), answer.find("authority"), own == null ? socket : null);
    }

    private static @Nullable Path caFile(Environment environment) {
        String named = environment.get("DROVER_CA_FILE");
        return named == null ? null : environment.path(named);
    }

    /** Looks in the variables, the file that they name, the user's configuration and the default data directory. */
    public static Endpoint configured(Environment environment) {
        String url = environment.get("DROVER_URL");
        String token = environment.get("DROVER_TOKEN");
        Path caFile = caFile(environment);
        if (url != null) {
            // A token from a file belongs to that file's cluster, and is never sent to another.
            if (token == null) {
                throw Failure.failed("DROVER_URL is set but DROVER_TOKEN is not. Set both, or neither.");
            }
            return checked(url, token, caFile, "DROVER_URL and DROVER_TOKEN");
        }
        Path file = file(environment);
        try {
            Document saved = JsonText.read(Files.readAllBytes(file), file.toString());
            if (token == null && !saved.has("token")) {
                throw Failure.failed(file + " holds no token. Run 'drover login', or correct it.");
            }
            if (caFile == null && saved.has("caFile")) {
                caFile = file.resolveSibling(saved.text("caFile"));
            }
            return checked(saved.text("url"), requireNonNullElse(token, saved.text("token")), caFile, file.toString());
        } catch (IOException e) {
            throw new Failure(
                    Failure.UNREACHABLE,
                    "No cluster is known: " + Failure.describe(e)
                            + ". Start one with 'drover up', sign in to one with 'drover login URL', or set DROVER_CONFIG to a cluster's client.json.");
        }
    }

    /** Where {@code drover login} keeps its token. */
    public static Path ownFile(Environment environment) {
        String named = environment.get("DROVER_CONFIG");
        return named != null ? environment.path(named) : environment.configDir().resolve(FILE_NAME);
    }

    private static Path file(Environment environment) {
        Path own = ownFile(environment);
        return environment.get("DROVER_CONFIG") != null || Files.exists(own)
                ? own
                : environment.dataDir().resolve(FILE_NAME);
    }

    public static Endpoint checked(String url, String token, @Nullable Path caFile, String source) {
        StringJoiner servers = new StringJoiner(",");
        for (String server : url.split(",", -1)) {
            String base = server.strip();
            if (!isHttp(base)) {
                throw Failure.failed(
                        "The URL '" + server + "' is not like http://127.0.0.1:7420. Correct " + source + ".");
            }
            servers.add(base.endsWith("/") ? base.substring(0, base.length() - 1) : base);
        }
        if (token.isBlank() || !token.strip().chars().allMatch(c -> c > ' ' && c <= '~')) {
            throw Failure.failed("The token is empty or holds a character that no token has. Correct " + source + ".");
        }
        return new Endpoint(servers.toString(), token.strip(), caFile, null, null);
    }

    private static boolean isHttp(String url) {
        try {
            URI uri = new URI(url);
            return (url.startsWith("http://") || url.startsWith("https://"))
                    && uri.getHost() != null
                    && uri.getPort() <= 65_535;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    @Override
    public String toString() {
        return url;
    }
}
