package dev.drover.cli.client;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Trust;
import dev.drover.protocol.WebSocketChannel;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Connects to one of a cluster's servers, and stays with it for as long as it answers. */
final class Dialler {
    private static final int CONNECT_MILLIS = 10_000;

    /** With another server to turn to, there is less reason to wait for one. */
    private static final int CONNECT_MILLIS_WITH_CHOICE = 3000;

    private static final int MOST_BUFFERED_BYTES = 2 << 20;

    private final Endpoint endpoint;
    private final List<String> servers;
    private final AtomicInteger turn = new AtomicInteger();
    private volatile @Nullable SSLSocketFactory tls;

    /** One for each server, however many clients the process makes. */
    private static final Map<String, LoopbackRelay> RELAYS = new HashMap<>();

    /** Where each server is dialled, until a request fails. */
    private final Map<String, String> routes = new ConcurrentHashMap<>();

    private volatile String token;

    Dialler(Endpoint endpoint) {
        this.token = endpoint.token();
        this.endpoint = endpoint;
        this.servers = endpoint.servers();
    }

    boolean hasChoice() {
        return servers.size() > 1;
    }

    /** Gets a new token from the agent that gave the last. */
    void renewToken() {
        token = AgentSocket.ask(requireNonNull(endpoint.socket()), true).text("token");
    }

    /** Makes the next connection go to the next server. */
    void passOver() {
        routes.clear();
        turn.incrementAndGet();
    }

    /** Fails only if no server takes the connection. The request's body is the caller's to send. */
    HttpURLConnection connect(Request request) throws IOException {
        for (int left = servers.size() - 1; ; left--, passOver()) {
            try {
                return connect(servers.get(Math.floorMod(turn.get(), servers.size())), request);
            } catch (IOException e) {
                if (left == 0) {
                    throw e;
                }
            }
        }
    }

    static synchronized void closeRelays() throws IOException {
        for (LoopbackRelay relay : RELAYS.values()) {
            relay.close();
        }
        RELAYS.clear();
    }

    private static synchronized LoopbackRelay relayTo(String server, InetSocketAddress address) throws IOException {
        if (!RELAYS.containsKey(server)) {
            RELAYS.put(server, new LoopbackRelay(address, CONNECT_MILLIS_WITH_CHOICE));
        }
        return requireNonNull(RELAYS.get(server));
    }

    /** Plain HTTP is only for a server on loopback that is the caller's own or root's. Any other is asked for TLS on that port. */
    private synchronized String route(String server) throws IOException {
        String route = server.startsWith("https:") ? server : routes.get(server);
        if (route == null) {
            URI uri = URI.create(server);
            var address =
                    new InetSocketAddress(InetAddress.getByName(uri.getHost()), uri.getPort() < 0 ? 80 : uri.getPort());
            route = server.replaceFirst("^http", "https");
            if (address.getAddress().isLoopbackAddress()) {
                route = relayTo(server, address)
                        .open()
                        .map(base -> base + uri.getRawPath())
                        .orElse(route);
            }
            routes.put(server, route);
        }
        return route;
    }

    /** To the server that last answered. */
    WebSocketChannel socket(Request request) throws IOException {
        URI url = URI.create(
                route(servers.get(Math.floorMod(turn.get(), servers.size()))).replaceFirst("^http", "ws")
                        + request.target());
        HttpClient.Builder client = HttpClient.newBuilder().connectTimeout(Duration.ofMillis(CONNECT_MILLIS));
        if (isLoopback(url.getHost())) {
            client.proxy(HttpClient.Builder.NO_PROXY);
        }
        if (endpoint.caFile() != null || endpoint.authority() != null) {
            client.sslContext(trust());
        }
        return WebSocketChannel.open(
                client.build().newWebSocketBuilder().header("Authorization", "Bearer " + token), url);
    }

    private SSLContext trust() {
        return endpoint.caFile() != null
                ? Trust.only(endpoint.caFile())
                : Trust.only(requireNonNull(endpoint.authority()), "the agent's answer");
    }

    private static boolean isLoopback(String host) {
        return host.startsWith("127.") || host.equals("localhost") || host.equals("[::1]");
    }

    private HttpURLConnection connect(String server, Request request) throws IOException {
        URL url = URI.create(route(server) + request.target()).toURL();
        boolean loopback = isLoopback(url.getHost());
        HttpURLConnection connection =
                (HttpURLConnection) (loopback ? url.openConnection(Proxy.NO_PROXY) : url.openConnection());
        if ((endpoint.caFile() != null || endpoint.authority() != null)
                && connection instanceof HttpsURLConnection secure) {
            if (tls == null) {
                tls = trust().getSocketFactory();
            }
            secure.setSSLSocketFactory(tls);
        }
        connection.setRequestMethod(request.method());
        connection.setInstanceFollowRedirects(false);
        connection.setConnectTimeout(hasChoice() ? CONNECT_MILLIS_WITH_CHOICE : CONNECT_MILLIS);
        connection.setReadTimeout(Math.toIntExact(request.timeout().toMillis()));
        connection.setRequestProperty("Accept", "*/*");
        connection.setRequestProperty("Authorization", "Bearer " + token);
        if (request.key() != null) {
            connection.setRequestProperty("Idempotency-Key", request.key().header());
            if (request.key().fingerprint() != null) {
                connection.setRequestProperty(
                        "Idempotency-Fingerprint", request.key().fingerprint());
            }
        }
        Request.Body body = request.body();
        if (body != null) {
            connection.setDoOutput(true);
            connection.setRequestProperty("Content-Type", body.type());
            // Streaming loses the body of a 401, so it is kept for what would not fit in memory.
            if (body.length() > MOST_BUFFERED_BYTES) {
                connection.setFixedLengthStreamingMode(body.length());
            }
        }
        connection.connect();
        return connection;
    }
}
