package dev.drover.it.rig;

import static dev.drover.it.rig.Site.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.postgres.PrivatePostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.function.Executable;

/**
 * Several servers on one PostgreSQL, and agents that know them all: each a process with a directory of its own. They share
 * loopback, or each has a machine on a {@link Lan}, as the database then does.
 */
public final class Servers implements AutoCloseable {
    public static final int CPUS_A_HOST = 4;

    private static final int API_PORT = 7420;
    private static final int DATABASE_PORT = 5432;

    public final Site client = new Site();
    public final List<Server> all = new ArrayList<>();
    public final List<Host> hosts = new ArrayList<>();
    public final List<Site> agents = new ArrayList<>();

    /** Further flags for the servers that {@link #start} starts. */
    public final List<String> serverFlags = new ArrayList<>();

    public String serverJavaOptions = "";

    /** Null on loopback, as each machine is. */
    public final Lan lan;

    public final Lan.Machine databaseMachine;

    private final PrivatePostgres postgres;
    private final DatabaseAddress database;
    private final String databaseUrl;

    /** A server or an agent. */
    public abstract class Daemon {
        public final Site site = new Site();
        public final Lan.Machine machine = lan == null ? null : lan.add();
        public Path log;

        final List<String> flags = new ArrayList<>();

        private final String part;
        private volatile Process process;
        volatile boolean off;

        private Daemon(String part) throws IOException {
            this.part = part;
            if (machine != null) {
                site.on(machine);
            }
        }

        public void start() throws IOException {
            Site.Spawned spawned = site.launch(part, flags);
            process = spawned.process();
            log = spawned.log();
        }

        public boolean isRunning() {
            return process.isAlive();
        }

        public void signal(String signal) {
            site.signal(signal, process.pid());
        }

        public void kill() {
            process.destroyForcibly().onExit().join();
        }

        public Lan.Outage freeze() {
            Process frozen = process;
            // It may have exited by itself, or be about to.
            site.run(List.of("sh", "-c", "kill -STOP " + frozen.pid()));
            return () -> site.run(List.of("sh", "-c", "kill -CONT " + frozen.pid()));
        }

        public void awaitExit() {
            eventually().until(() -> !isRunning());
        }
    }

    public final class Server extends Daemon {
        private final int port = freePort();

        private Server() throws IOException {
            super("server");
            flags.addAll(serverFlags);
            site.environment.merge("DROVER_JAVA_OPTS", serverJavaOptions, (usual, more) -> usual + " " + more);
            if (machine == null) {
                flags.addAll(List.of("--port", Integer.toString(port)));
                site.environment.put("DROVER_DATABASE_URL", databaseUrl());
            } else {
                flags.addAll(List.of("--address", machine.address, "--cluster-port", "7421"));
                site.environment.put(
                        "DROVER_DATABASE_URL",
                        databaseUrl().replaceFirst("@.*/", "@" + databaseMachine.address + ":" + DATABASE_PORT + "/"));
                machine.expose(API_PORT, authority(), port);
            }
        }

        public boolean isReady() {
            try {
                return new Api(url(), null)
                                .within(Duration.ofSeconds(10))
                                .send("GET", "/readyz", "")
                                .statusCode()
                        == 200;
            } catch (UncheckedIOException e) {
                return false;
            }
        }

        public void awaitReady() {
            eventually().until(this::isReady);
        }

        /** Where the test reaches it. */
        public String url() {
            return "http://127.0.0.1:" + port;
        }

        /** Where agents and commands do. */
        private String ownUrl() {
            return machine == null ? url() : "https://" + machine.address + ":" + API_PORT;
        }

        private Path authority() {
            return site.data.resolve("server/ca.pem");
        }

        /** With the first server's token, which all must take. */
        public Api api() {
            return new Api(url(), token());
        }

        public List<Lan.Machine> peers() {
            return all.stream()
                    .filter(other -> !other.equals(this))
                    .map(other -> other.machine)
                    .toList();
        }
    }

    public final class Host extends Daemon {
        public final String name;

        private Host(String name) throws IOException {
            super("agent");
            this.name = name;
        }

        /** On a LAN, does what systemd does: TERM to all that runs here, and KILL after the grace. Closing boots it. */
        public Lan.Outage shutDown(Duration grace) throws InterruptedException {
            keepOff();
            machine.processes().forEach(ProcessHandle::destroy);
            Instant until = Instant.now().plus(grace);
            while (Instant.now().isBefore(until) && !machine.processes().isEmpty()) {
                Thread.sleep(200);
            }
            return cutPower();
        }

        /** On a LAN, kills all that runs here. Once that is closed, {@link #restartWhatExited} starts its agent. */
        public Lan.Outage cutPower() {
            keepOff();
            eventually().until(() -> {
                List<ProcessHandle> left = machine.processes();
                left.forEach(ProcessHandle::destroyForcibly);
                return left.isEmpty() && !isRunning();
            });
            return () -> off = false;
        }

        private void keepOff() {
            synchronized (Servers.this) {
                off = true;
            }
        }
    }

    public Servers() throws IOException, InterruptedException {
        this(null);
    }

    public static Servers onLan() throws IOException, InterruptedException {
        return new Servers(new Lan());
    }

    private Servers(Lan lan) throws IOException, InterruptedException {
        this.lan = lan;
        databaseMachine = lan == null ? null : lan.add();
        Files.createDirectories(client.data.resolve("run"));
        postgres = PrivatePostgres.in(
                client.data.resolve("postgres"),
                client.data.resolve("run/postgres.pid"),
                client.scratch.resolve("postgres.log"));
        database = postgres.ensureRunning();
        databaseUrl = client.databaseUrl();
        if (lan != null) {
            client.on(lan.desk);
            databaseMachine.serve(DATABASE_PORT, URI.create(databaseUrl()).getPort());
        }
    }

    /** Starts the servers at the same instant on the empty database, and then hosts h1, h2... */
    public void start(int servers, int hostCount) throws IOException {
        for (int i = 0; i < servers; i++) {
            all.add(new Server());
        }
        for (Server server : all) {
            server.start();
        }
        all.forEach(Server::awaitReady);
        for (Site user : List.of(client, all.get(0).site)) {
            user.environment.putAll(Map.of("DROVER_URL", urls(), "DROVER_TOKEN", token()));
            if (lan != null) {
                user.environment.put("DROVER_CA_FILE", all.get(0).authority().toString());
            }
        }
        for (int i = 0; i < hostCount; i++) {
            addHost("--libvirt", "off").start();
        }
        awaitHostsUp();
    }

    /** Readies one more host, whose agent gets these further flags once it is started. */
    public Host addHost(String... flags) throws IOException {
        Host host = new Host("h" + (hosts.size() + 1));
        hosts.add(host);
        agents.add(host.site);
        host.flags.addAll(Joining.flags(all.get(0).site, host.site, urls(), host.name));
        if (lan != null) {
            host.flags.addAll(List.of("--ca-file", all.get(0).authority().toString()));
        }
        if (!List.of(flags).contains("--cpus")) {
            host.flags.addAll(List.of("--cpus", Integer.toString(CPUS_A_HOST)));
        }
        host.flags.addAll(List.of(flags));
        return host;
    }

    /** Does what systemd would. */
    public synchronized void restartWhatExited() throws IOException {
        for (Daemon daemon : Stream.concat(all.stream(), hosts.stream()).toList()) {
            if (!daemon.off && !daemon.isRunning()) {
                daemon.start();
            }
        }
    }

    private String urls() {
        return all.stream().map(Server::ownUrl).collect(Collectors.joining(","));
    }

    public String databaseUrl() {
        return databaseUrl;
    }

    public void awaitHostsUp() {
        eventually()
                .ignoreExceptionsInstanceOf(AssertionError.class)
                .until(() -> all.get(0).api().list("/v1/hosts?state=up").size() == agents.size());
    }

    public void restartDatabase(Runnable meanwhile) throws IOException, InterruptedException {
        synchronized (postgres) {
            postgres.stop();
            try {
                meanwhile.run();
            } finally {
                postgres.ensureRunning();
            }
        }
    }

    /** Takes a base backup, under whatever load there is. */
    public void backUpDatabase() {
        synchronized (postgres) {
            onDatabaseFiles("pg_basebackup --checkpoint=fast --no-sync --no-manifest --pgdata=behind --dbname=\"$1\""
                    + " && chown -R --reference=data behind");
        }
    }

    /** Puts the last base backup in the database's place, at its address, and tells no server: a failover that loses writes. */
    public void rewindDatabase() throws IOException, InterruptedException {
        restartDatabase(() -> onDatabaseFiles("test -d behind && rm -r data && mv behind data"));
    }

    /** Not through the client's site, which on a LAN cannot reach the real machine's loopback. */
    private void onDatabaseFiles(String script) {
        try {
            Process process = new ProcessBuilder("timeout", "120", "sh", "-c", script, "sh", databaseUrl)
                    .directory(client.data.resolve("postgres").toFile())
                    .redirectErrorStream(true)
                    .start();
            String said = new String(process.getInputStream().readAllBytes(), UTF_8);
            new Result(process.onExit().join().exitValue(), said, said).ok();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int members() throws SQLException {
        return Integer.parseInt(select("SELECT count(*) FROM server WHERE member"));
    }

    /** On a LAN, the server that has been there longest, and so has the scheduler. */
    public Server oldest() throws SQLException {
        String address = select("SELECT address FROM server WHERE member ORDER BY entered_at");
        return all.stream()
                .filter(server -> address.contains("@" + server.machine.address + ":"))
                .findFirst()
                .orElseThrow();
    }

    private String select(String query) throws SQLException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            row.next();
            return row.getString(1);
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
        Stream<Executable> sites = Stream.of(
                        agents.stream(), all.stream().map(server -> server.site), Stream.of(client))
                .flatMap(some -> some)
                .map(site -> site::close);
        Assertions.assertAll(Stream.concat(sites, Stream.ofNullable(lan).map(network -> network::close)));
    }
}
