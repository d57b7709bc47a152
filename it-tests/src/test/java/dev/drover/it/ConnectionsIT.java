package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Connections that stall, on a server with small limits. Each test uses a few dozen, all to its own loopback port. */
@Tag("full")
class ConnectionsIT {
    private static final int LIMIT = 30;

    private final List<Socket> sockets = new ArrayList<>();
    private int port;
    private String token;

    @AfterEach
    void hangUp() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void stalledConnectionsAreClosedAndPatientOnesAreNot() throws IOException {
        try (Site site = new Site()) {
            Api api = start(site, "first-request-timeout=3s", "next-request-timeout=3s", "stalled-reader-timeout=3s");
            String large = api.submit("head -c 33554432 /dev/zero");
            api.awaitJob(large, "succeeded");
            String job =
                    api.submit("until [ -e go ]; do sleep 0.1; done; echo at last", "workDir", site.scratch.toString());
            api.awaitJob(job, "running");
            Socket waiting = get("/v1/jobs/" + job + "/wait?state=succeeded&timeoutSeconds=300");
            Socket following = get("/v1/jobs/" + job + "/logs?follow=true");
            Socket feed = get("/v1/events");
            Socket uploading =
                    send("POST /v1/images?name=slow HTTP/1.1\r\n" + headers() + "Content-Length: 1048576\r\n\r\n");

            Socket stalledReader = send(
                    "GET /v1/jobs/" + large + "/logs HTTP/1.1\r\n" + headers() + "\r\nGET /healthz HTTP/1.1\r\nX: ");
            Socket silent = send("");
            Socket keptAlive = get("/healthz");
            Socket trickling = send("GET /healthz HTTP/1.1\r\nX: ");
            eventually().until(() -> !takesAByte(trickling));
            assertThat(rest(silent)).isEmpty();
            assertThat(rest(keptAlive)).endsWith("ok\n");
            // It must not read, so it learns of the close by writing a request that never ends.
            eventually().until(() -> !takesAByte(stalledReader));

            uploading.getOutputStream().write(new byte[1 << 20]);
            Files.createFile(site.scratch.resolve("go"));
            assertThat(rest(uploading)).startsWith("HTTP/1.1 201");
            assertThat(rest(waiting)).contains("succeeded");
            assertThat(rest(following)).contains("at last");
            assertThat(isOpen(feed)).isTrue();
            assertThat(api.text("/v1/hosts/local/events")).doesNotContain("suspect");
            assertThat(site.drover("job", "logs", large).ok()).hasSize(32 << 20);
        }
    }

    @Test
    void atTheLimitTheLongestIdleMakeWayAndAgentsStillGetIn() throws IOException {
        try (Site site = new Site();
                Site host = new Site()) {
            Api api = start(site, "first-request-timeout=5m", "max-connections=" + LIMIT);
            List<String> flags = new ArrayList<>(Joining.flags(site, host, "http://127.0.0.1:" + port, "late"));
            flags.addAll(List.of("--libvirt", "off"));
            String job = api.submit("exec sleep 600");
            String wait = "/v1/jobs/" + job + "/wait?state=succeeded&timeoutSeconds=300";
            Socket waiting = get(wait);
            List<Socket> crowd = new ArrayList<>();
            for (int i = 0; i < 2 * LIMIT; i++) {
                crowd.add(send(""));
            }

            assertThat(status(get("/healthz"))).isEqualTo(200);
            assertThat(crowd.subList(0, LIMIT)).allMatch(socket -> rest(socket).isEmpty());
            assertThat(isOpen(crowd.get(2 * LIMIT - 1))).isTrue();

            List<Integer> feeds = new ArrayList<>();
            for (int i = 0; i < LIMIT; i++) {
                feeds.add(status(get("/v1/events")));
            }
            assertThat(feeds)
                    .containsOnly(200, 429)
                    .filteredOn(status -> status == 200)
                    .hasSize(LIMIT * 2 / 3 - 1);
            assertThat(status(get("/v1/jobs"))).as("a brief request").isEqualTo(200);

            host.spawn("agent", flags);
            eventually()
                    .until(() -> Files.exists(host.data.resolve("agent/cluster.json"))
                            && Api.parse(Site.read(host.data.resolve("agent/cluster.json")))
                                    .hasNonNull("clusterId"));

            assertThat(isOpen(waiting)).isTrue();
        }
    }

    @Test
    void aServerThatLeavesItsClusterAnswersWhatItHasBegun() throws Exception {
        try (Servers servers = new Servers()) {
            servers.start(2, 0);
            Servers.Server leaving = servers.all.get(0);
            port = URI.create(leaving.url()).getPort();
            token = servers.client.environment.get("DROVER_TOKEN").strip();
            Socket waiting = get("/v1/jobs/" + leaving.api().submit("true") + "/wait?timeoutSeconds=300");
            Socket halfSent = send("POST /v1/jobs HTTP/1.1\r\n" + headers() + "Content-Length: 2\r\n\r\n{");
            assertThat(leaving.api().send("POST", "/v1/jobs", "{}").statusCode())
                    .isEqualTo(400);
            Socket idle = get("/healthz");
            assertThat(status(idle)).isEqualTo(200);

            leaving.signal("TERM");
            eventually()
                    .pollInterval(Duration.ofMillis(20))
                    .untilAsserted(() -> assertThatIOException().isThrownBy(() -> send("").close()));
            halfSent.getOutputStream().write('}');
            idle.getOutputStream().write(("GET /healthz HTTP/1.1\r\n" + headers() + "\r\n").getBytes(UTF_8));

            assertThat(rest(idle)).contains("HTTP/1.1 200").endsWith("ok\n");
            assertThat(rest(halfSent)).startsWith("HTTP/1.1 400");
            assertThat(rest(waiting)).startsWith("HTTP/1.1 503").contains("is stopping");
        }
    }

    @Test
    void aHandshakeThatStallsIsClosed() throws IOException {
        try (Site site = new Site()) {
            port = Servers.freePort();
            site.environment.put("DROVER_JAVA_OPTS", "-Ddrover.http.first-request-timeout=1s");
            Path log = site.spawn("server", List.of("--port", Integer.toString(port), "--tls"));
            eventually().until(() -> Site.read(log).contains("Serving https://"));

            // The start of a TLS record, and never its end.
            assertThat(rest(send("\026\003\001\002\000"))).isEmpty();
        }
    }

    private Api start(Site site, String... limits) {
        site.environment.put("DROVER_JAVA_OPTS", "-Ddrover.http." + String.join(" -Ddrover.http.", limits));
        Api api = site.start("--libvirt", "off").api();
        port = api.request("").build().uri().getPort();
        token = Api.parse(Site.read(site.data.resolve("client.json")))
                .get("token")
                .asText();
        return api;
    }

    private String headers() {
        return "Host: 127.0.0.1:" + port + "\r\nAuthorization: Bearer " + token + "\r\n";
    }

    private Socket get(String path) throws IOException {
        return send("GET " + path + " HTTP/1.1\r\n" + headers() + "\r\n");
    }

    private Socket send(String text) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        sockets.add(socket);
        socket.setSoTimeout(60_000);
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }

    private static int status(Socket socket) throws IOException {
        return Integer.parseInt(new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
    }

    private static boolean takesAByte(Socket socket) {
        try {
            socket.getOutputStream().write('x');
            return true;
        } catch (IOException closed) {
            return false;
        }
    }

    /** All that comes until the server closes it. */
    private static String rest(Socket socket) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        try {
            socket.getInputStream().transferTo(all);
        } catch (SocketException reset) {
            // That is how the server cuts a connection off.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return all.toString(UTF_8);
    }

    private static boolean isOpen(Socket socket) throws IOException {
        socket.setSoTimeout(200);
        try {
            rest(socket);
            return false;
        } catch (UncheckedIOException e) {
            return e.getCause() instanceof SocketTimeoutException;
        }
    }
}
