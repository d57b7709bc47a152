package dev.drover.it.rig;

import static dev.drover.it.rig.Site.eventually;

import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.postgres.PrivatePostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;

/** Several servers on one PostgreSQL, and agents that know them all: each a process with a directory of its own. */
public final class Servers implements AutoCloseable {
    public final Site client = new Site();
    public final List<Server> all = new ArrayList<>();
    public final List<Site> agents = new ArrayList<>();

    private final PrivatePostgres postgres;
    private final DatabaseAddress database;

    public final class Server {
        public final Site site = new Site();
        public Path log;

        private final int port = freePort();

        private Server() throws IOException {
            site.environment.put("DROVER_DATABASE_URL", databaseUrl());
        }

        public void start() throws IOException {
            log = site.spawn("server", List.of("--port", Integer.toString(port)));
        }

        public void awaitReady() {
            eventually()
                    .ignoreException(UncheckedIOException.class)
                    .until(() -> new Api(url(), null).send("GET", "/readyz", "").statusCode() == 200);
        }

        public String url() {
            return "http://127.0.0.1:" + port;
        }

        /** With the first server's token, which all must take. */
        public Api api() {
            return new Api(url(), token());
        }

        public void signal(String signal) {
            site.signal(signal, site.pid("server"));
        }

        public void awaitExit() {
            eventually().until(() -> !site.isRunning("server"));
        }
    }

    public Servers() throws IOException, InterruptedException {
        Files.createDirectories(client.data.resolve("run"));
        postgres = new PrivatePostgres(
                client.data.resolve("postgres"),
                client.data.resolve("run/postgres.pid"),
                client.scratch.resolve("postgres.log"));
        database = postgres.ensureRunning();
    }

    /** Starts the servers at the same instant on the empty database, and then hosts h1, h2... of four CPUs each. */
    public void start(int servers, int hosts) throws IOException {
        for (int i = 0; i < servers; i++) {
            all.add(new Server());
        }
        for (Server server : all) {
            server.start();
        }
        all.forEach(Server::awaitReady);
        client.environment.putAll(Map.of("DROVER_URL", urls(), "DROVER_TOKEN", token()));
        for (int i = 0; i < hosts; i++) {
            agents.add(new Site());
            startAgent(i);
        }
        awaitHostsUp();
    }

    /** Does what systemd would. */
    public void restartWhatExited() throws IOException {
        for (Server server : all) {
            if (!server.site.isRunning("server")) {
                server.start();
                eventually().until(() -> server.site.isRunning("server"));
            }
        }
        for (int i = 0; i < agents.size(); i++) {
            Site agent = agents.get(i);
            if (!agent.isRunning("agent")) {
                startAgent(i);
                eventually().until(() -> agent.isRunning("agent"));
            }
        }
    }

    private void startAgent(int index) throws IOException {
        Site agent = agents.get(index);
        List<String> flags = new ArrayList<>(Joining.flags(all.get(0).site, agent, urls(), "h" + (index + 1)));
        flags.addAll(List.of("--cpus", "4", "--libvirt", "off"));
        agent.spawn("agent", flags);
    }

    private String urls() {
        return all.stream().map(Server::url).collect(Collectors.joining(","));
    }

    public String databaseUrl() {
        return client.databaseUrl();
    }

    public void awaitHostsUp() {
        eventually()
                .ignoreExceptionsInstanceOf(AssertionError.class)
                .until(() -> all.get(0).api().list("/v1/hosts?state=up").size() == agents.size());
    }

    public void restartDatabase(Runnable meanwhile) throws IOException, InterruptedException {
        postgres.stop();
        try {
            meanwhile.run();
        } finally {
            postgres.ensureRunning();
        }
    }

    public int members() throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT count(*) FROM server WHERE member")) {
            row.next();
            return row.getInt(1);
        }
    }

    private String token() {
        return Site.read(all.get(0).site.data.resolve("server/admin.token")).strip();
    }

    public static int freePort() throws IOException {
        // Below the ephemeral range, so that no outgoing connection takes it while its server is away.
        for (int tries = 0; ; tries++) {
            try (ServerSocket socket = new ServerSocket(
                    20_000 + new SecureRandom().nextInt(10_000), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException e) {
                if (tries == 100) {
                    throw e;
                }
            }
        }
    }

    @Override
    public void close() {
        Stream<Site> sites = Stream.of(agents.stream(), all.stream().map(server -> server.site), Stream.of(client))
                .flatMap(some -> some);
        Assertions.assertAll(sites.map(site -> site::close));
    }
}
