package dev.drover.cli.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Endpoint;
import dev.drover.cli.client.Request;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.Durations;
import dev.drover.protocol.agent.JoinToken;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Brings the processes of one data directory up and down. */
final class LocalCluster {
    static final String HOST = "local";

    private static final Duration LONGEST_START = Duration.ofMinutes(2);
    private static final Duration LONGEST_SHUT_DOWN = Duration.ofMinutes(2);

    private final DataDir dir;
    private final Terminal terminal;
    private final Daemon server;
    private final Daemon agent;
    private final Postgres postgres;

    private LocalCluster(DataDir dir, Terminal terminal) {
        this.dir = dir;
        this.terminal = terminal;
        this.server = new Daemon("server", dir);
        this.agent = new Daemon("agent", dir);
        this.postgres = new Postgres(dir);
    }

    /** Starts what is not running, and restarts what a changed setting concerns. */
    static Running up(DataDir dir, Document given, Terminal terminal) throws IOException {
        dir.create();
        try (FileChannel turn = dir.takeTurn(terminal)) {
            return new LocalCluster(dir, terminal).start(given);
        }
    }

    /** Starts again what has died, or returns false if the cluster was taken down on purpose. */
    static boolean keepUp(DataDir dir, Terminal terminal) throws IOException {
        try (FileChannel turn = dir.takeTurn(terminal)) {
            LocalCluster cluster = new LocalCluster(dir, terminal);
            // Only down removes the pid files.
            if (!Files.exists(cluster.server.pidFile())) {
                return false;
            } else if (!cluster.server.isRunning() || !cluster.agent.isRunning()) {
                terminal.note("The server or the agent has ended. Starting it again.");
                cluster.start(Document.empty());
            }
            return true;
        }
    }

    /** Returns whether everything stopped, having told the user either way. */
    static boolean down(DataDir dir, Terminal terminal) {
        if (!dir.exists()) {
            terminal.note("There is no cluster in " + dir.root());
            return true;
        }
        try (FileChannel turn = dir.takeTurn(terminal)) {
            // An agent that was started by hand made no directory for logs.
            dir.create();
            boolean stopped = new LocalCluster(dir, terminal).stop();
            if (stopped) {
                terminal.note("Drover is down. Its data stays in " + dir.root());
            }
            return stopped;
        } catch (IOException e) {
            terminal.error("Cannot stop the cluster: " + Failure.describe(e) + ".");
            return false;
        }
    }

    private Running start(Document given) throws IOException {
        Settings before = Settings.load(dir);
        Settings wanted = withFreePort(before.changedBy(given), before);
        boolean mayHaveWork = Files.exists(agent.pidFile());
        boolean hadDatabase = postgres.isRunning();
        postgres.refuseIfFrozen();
        if (!wanted.agent().equals(before.agent())) {
            agent.stop();
        }
        if (!wanted.server().equals(before.server())) {
            server.stop();
        }
        DataDir.save(dir.settings(), wanted.values());
        try {
            Endpoint endpoint = awaitServer(wanted);
            DataDir.save(
                    dir.clientFile(),
                    Document.empty()
                            .with("url", endpoint.url())
                            .with("token", endpoint.token())
                            .with("caFile", "server/ca.pem"));
            return new Running(endpoint, awaitHost(wanted, endpoint), dir.root());
        } catch (Failure | IOException e) {
            undoStart(wanted, mayHaveWork, hadDatabase);
            DataDir.save(dir.settings(), before.values());
            throw e;
        }
    }

    /** Takes every step even if one fails, and returns whether all succeeded. */
    private boolean stop() {
        boolean agentDone = attempt("Stopping the agent and its work", () -> {
            agent.stop();
            if (Files.isDirectory(dir.root().resolve("agent"))) {
                endWork(Settings.load(dir));
            }
        });
        boolean serverDone = attempt("Stopping the server", () -> {
            server.stop();
            Files.deleteIfExists(server.pidFile());
        });
        return attempt("Stopping PostgreSQL", postgres::stop) && serverDone && agentDone;
    }

    private Settings withFreePort(Settings wanted, Settings before) throws IOException {
        boolean holdsPort = server.isRunning();
        if (wanted.port() == 0) {
            boolean keep = holdsPort || (before.port() != Settings.DEFAULT.port() && Ports.isFree(before.port()));
            return wanted.withPort(keep ? before.port() : Ports.pick());
        }
        // A server that was just killed gives up its lock a moment before its port.
        if (!(holdsPort && wanted.port() == before.port())
                && !Poll.until(Duration.ofMillis(500), () -> Ports.isFree(wanted.port()))) {
            throw Failure.failed("Port " + wanted.port()
                    + " is in use, or not open to this user. Give another --port, or --port 0 for any free one.");
        }
        return wanted;
    }

    private Endpoint awaitServer(Settings settings) throws IOException {
        Client anonymous = new Client(new Endpoint(settings.url(), "none"), terminal);
        await("server", () -> {
            server.keepRunning(settings.server());
            return anonymous.isReady() && Files.exists(dir.adminToken());
        });
        return new Endpoint(settings.url(), Files.readString(dir.adminToken()).strip());
    }

    /** The host has none at the first start, and loses it by a revocation, a removal or the restore of an older backup. */
    private boolean hostHasCredential(Endpoint server) throws IOException {
        if (!Files.exists(dir.hostCredential())) {
            return false;
        }
        String credential = new String(Files.readAllBytes(dir.hostCredential()), UTF_8).strip();
        try {
            new Client(new Endpoint(server.url(), credential), terminal).send(Request.get("agents", HOST));
            return true;
        } catch (Failure | IllegalArgumentException refusedOrDamaged) {
            return false;
        }
    }

    /** Gives the launch with which the agent joins. An agent reads its token only as it starts. */
    private Daemon.Launch invite(Settings settings, Client admin) throws IOException {
        agent.stop();
        if (!Files.exists(dir.hostCredential())) {
            // Whoever starts the cluster may use its socket, as a server's account otherwise may not.
            admin.send(Request.post("users")
                    .body(Document.empty()
                            .with("name", admin.ownName())
                            .with("role", "admin")
                            .with("allowRoot", true)
                            .with("hosts", List.of(HOST))));
        }
        Document invitation = admin.send(Request.post("invitations")
                .body(Document.empty().with("host", HOST).with("lifetimeSeconds", 600)));
        return new Daemon.Launch(settings.agent().options(), Map.of(JoinToken.VARIABLE, invitation.text("token")));
    }

    private Document awaitHost(Settings settings, Endpoint endpoint) throws IOException {
        Client client = new Client(endpoint, terminal);
        Daemon.Launch launch = hostHasCredential(endpoint) ? settings.agent() : invite(settings, client);
        Request request = Request.get("hosts", HOST).within(Duration.ofSeconds(5), Duration.ZERO);
        await("agent", () -> {
            server.keepRunning(settings.server());
            agent.keepRunning(launch);
            try {
                // What the server remembers of an earlier agent, or from before its own start, proves nothing.
                Document host = client.send(request);
                Instant observed = requireNonNullElse(host.time("observedAt"), Instant.EPOCH);
                return host.text("state").equals("up")
                        && observed.isAfter(agent.startedAt())
                        && observed.isAfter(server.startedAt());
            } catch (Failure notYet) {
                return false;
            }
        });
        return client.send(Request.get("hosts", HOST));
    }

    private void await(String name, Poll.Condition ready) throws IOException {
        if (!Poll.until(LONGEST_START, () -> {
            terminal.progress("Waiting for the " + name);
            return ready.holds();
        })) {
            throw Failure.failed("The " + name + " was not ready after " + Durations.format(LONGEST_START) + ". See "
                    + dir.log(name) + ".");
        }
    }

    /** Stops what this run started, but never work that was running before it. */
    private void undoStart(Settings settings, boolean mayHaveWork, boolean hadDatabase) {
        if (agent.wasLaunched()) {
            attempt("Stopping the agent", () -> {
                agent.stop();
                if (!mayHaveWork && Files.exists(agent.pidFile())) {
                    endWork(settings);
                }
            });
        }
        if (server.wasLaunched()) {
            attempt("Stopping the server", server::stop);
            if (!hadDatabase) {
                attempt("Stopping PostgreSQL", postgres::stop);
            }
        }
    }

    private void endWork(Settings settings) throws IOException {
        agent.runOnce(settings.agent().plus("--shut-down"), LONGEST_SHUT_DOWN, "The agent could not end its work");
        Files.deleteIfExists(agent.pidFile());
    }

    private interface Step {
        void take() throws IOException;
    }

    private boolean attempt(String doing, Step step) {
        terminal.progress(doing);
        try {
            step.take();
            return true;
        } catch (Failure e) {
            terminal.error(e.getMessage());
        } catch (IOException e) {
            terminal.error(doing + " failed: " + Failure.describe(e) + ".");
        }
        return false;
    }
}
