package dev.drover.agent.link;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Lockspaces;
import dev.drover.agent.work.Runner;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.net.http.WebSocketHandshakeException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a connection to the server open for ever, and carries orders to the runners and their reports back. */
public final class Link implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);
    private static final Duration SILENCE = Duration.ofSeconds(10);
    private static final Duration REVIEW = Duration.ofSeconds(3);

    private static final long REVIEWS_A_DIGEST = Digest.PERIOD.dividedBy(REVIEW);
    private static final long SHORTEST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 2000;

    private final ControlPlane server;
    private final Membership membership;
    private final WorkHistory history;
    private final Duration silence;
    private final Sleeper sleeper;
    private final LongSupplier timeOfDay;
    private final HttpClient client;
    private final ScheduledExecutorService heartbeats = Threads.serial("heartbeat");
    private final ScheduledExecutorService repeats = Threads.serial("repeat");
    private final ExecutorService dialler = Executors.newSingleThreadExecutor(Threads.named("link"));
    private final AtomicLong reviews = new AtomicLong();
    private final Receipts receipts = new Receipts();
    private final LogReader logs = new LogReader();
    private volatile Map<Workload.Kind, Runner> runners = Map.of();
    private volatile @Nullable Lockspaces lockspaces;
    private volatile @Nullable Connection current;
    private volatile @Nullable RestoreReport restore;
    private volatile boolean unreachable;

    private @Nullable LoadSample latestSample;

    public Link(ControlPlane server, Path stateDirectory, Sleeper sleeper) throws IOException {
        this(server, stateDirectory, sleeper, SILENCE, System::currentTimeMillis);
    }

    Link(ControlPlane server, Path stateDirectory, Sleeper sleeper, Duration silence, LongSupplier timeOfDay)
            throws IOException {
        this.sleeper = sleeper;
        this.timeOfDay = timeOfDay;
        this.server = server;
        this.silence = silence;
        HttpClient.Builder builder = HttpClient.newBuilder().connectTimeout(ControlPlane.CONNECT_DEADLINE);
        client = (server.trust() == null ? builder : builder.sslContext(server.trust())).build();
        membership = new Membership(stateDirectory.resolve("cluster.json"));
        history = new WorkHistory(stateDirectory.resolve("history").resolve(server.host()));
    }

    public ArchiveStore archives() {
        return new ClusterCalls(server, membership, client);
    }

    public Cluster cluster() {
        return new ClusterCalls(server, membership, client);
    }

    /** With no connection the report is dropped: the next one begins with every report that is not acknowledged. */
    public void report(Report report) {
        if (report.hasEnded()) {
            history.noteEnd(report);
            Optional.ofNullable(restore).ifPresent(asked -> asked.noteEnd(report));
        } else if (report instanceof Report.VmDeleted deleted) {
            history.noteDeletion(deleted);
        }
        Connection connection = current;
        if (connection != null) {
            connection.outbox().add(report);
        }
    }

    /** Call it before {@link #start}. */
    public void serve(Lockspaces served) {
        lockspaces = served;
    }

    /** Dropped with no connection, like a report. */
    public void tell(LockspaceNews news) {
        ifConnected(connection -> connection.outbox().add(news));
    }

    /** The latest is also kept for the next connection to begin with. */
    public synchronized void sample(LoadSample sample) {
        latestSample = sample;
        sendSample();
    }

    private synchronized void sendSample() {
        Connection connection = current;
        if (connection != null && latestSample != null) {
            connection.sample(latestSample);
        }
    }

    /** An agent that is leaving says so, and passes on no order to start. */
    public void start(Supplier<HostFacts> facts, Map<Workload.Kind, Runner> runners, boolean leaving) {
        this.runners = runners;
        Threads.repeat(
                heartbeats, AgentProtocol.HEARTBEAT, AgentProtocol.HEARTBEAT, () -> ifConnected(Connection::beat));
        Threads.repeat(repeats, REVIEW, REVIEW, () -> ifConnected(connection -> review(connection, facts.get())));
        dialler.execute(() -> keepDialling(facts, leaving));
    }

    private void ifConnected(Consumer<Connection> step) {
        Connection connection = current;
        if (connection != null) {
            step.accept(connection);
        }
    }

    private void review(Connection connection, HostFacts facts) {
        boolean all = reviews.incrementAndGet()
                        % (REVIEWS_A_DIGEST * connection.pace().slowdown())
                == 0;
        repeatUnacknowledged(connection);
        if (receipts.awaitsStanding()) {
            Optional.ofNullable(lockspaces).ifPresent(Lockspaces::announce);
        }
        if (all) {
            sendDigest(connection);
        }
        Optional.ofNullable(restore).ifPresent(asked -> asked.review(reports().toList(), all));
        connection.sendFacts(facts, all);
    }

    private void repeatUnacknowledged(Connection connection) {
        receipts.unacknowledged(reports().toList()).forEach(connection.outbox()::repeat);
    }

    private void sendDigest(Connection connection) {
        connection.outbox().addNews(Digest.of(reports().toList()), "");
    }

    private Stream<Report> reports() {
        return runners.values().stream().flatMap(runner -> runner.reports().stream());
    }

    private void keepDialling(Supplier<HostFacts> facts, boolean leaving) {
        long pause = SHORTEST_PAUSE_MILLIS;
        Map<URI, String> lastFaults = new HashMap<>();
        int servers = server.urls().size();
        try {
            // From a random one, so that a site's agents spread over its servers.
            for (int turn = ThreadLocalRandom.current().nextInt(servers), failed = 1;
                    ;
                    turn = (turn + 1) % servers, failed++) {
                sleeper.awaitAwake();
                URI url = server.urls().get(turn);
                var hello = new ToServer.Hello(
                        AgentProtocol.VERSION,
                        membership.agentId(),
                        server.replaces(),
                        membership.clusterId(),
                        facts.get(),
                        leaving,
                        history.highestClaim());
                Connection connection =
                        new Connection(hello, new Orders(url, leaving), receipts, silence, new Clocks(timeOfDay));
                long began = System.nanoTime();
                String fault = dial(url, connection);
                current = null;
                failed = connection.wasWelcomed() ? 0 : Math.min(failed, servers);
                unreachable = failed == servers;
                if (!fault.equals(lastFaults.put(url, fault)) || connection.wasWelcomed()) {
                    LOG.warn("No link to {}, so dialling again: {}", url, fault);
                }
                // Only a link that lasted earns a quick redial.
                boolean lasted =
                        connection.wasWelcomed() && System.nanoTime() - began > AgentProtocol.HEARTBEAT.toNanos();
                pause = lasted ? SHORTEST_PAUSE_MILLIS : Math.min(pause * 3 / 2, LONGEST_PAUSE_MILLIS);
                Thread.sleep(ThreadLocalRandom.current().nextLong(pause / 2, pause));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns why there is no longer a connection. */
    private String dial(URI url, Connection connection) throws InterruptedException {
        try {
            WebSocket socket = client.newWebSocketBuilder()
                    .header("Authorization", server.authorization())
                    // A server that has just started may have thousands to answer first.
                    .connectTimeout(ControlPlane.CONNECT_DEADLINE.multipliedBy(2))
                    .buildAsync(server.link(url), connection)
                    .get();
            return connection.run(socket);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof WebSocketHandshakeException refused) {
                int status = refused.getResponse().statusCode();
                return status == 401 || status == 403 ? server.whyRefused() : "the server answered HTTP " + status;
            }
            return e.getCause() instanceof ConnectException
                    ? "nothing answers there"
                    : Caller.unanswered(e).text();
        } catch (IOException | RuntimeException e) {
            return requireNonNullElse(e.getMessage(), e.toString());
        }
    }

    /** For an agent about to exit: waits until the server has journalled every end, unless there is no server. */
    public void awaitDelivery(Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!unreachable
                && System.nanoTime() - deadline < 0
                && (current == null || reports().anyMatch(Report::hasEnded))) {
            Thread.sleep(20);
        }
    }

    @Override
    public void close() {
        dialler.shutdownNow();
        heartbeats.shutdownNow();
        repeats.shutdownNow();
        logs.close();
    }

    private final class Orders implements Connection.Handler {
        private final URI url;
        private final boolean leaving;

        Orders(URI url, boolean leaving) {
            this.url = url;
            this.leaving = leaving;
        }

        @Override
        public void welcomed(Connection connection, ToAgent.Welcome welcome) throws IOException {
            membership.join(welcome.clusterId());
            if (server.pinned() != null && welcome.authority() != null) {
                server.pinned().follow(welcome.authority());
            }
            // Some may have ended while no agent ran.
            reports().filter(Report::hasEnded).forEach(history::noteEnd);
            restore = welcome.restored() == null
                    ? null
                    : new RestoreReport(welcome.restored(), history, connection.outbox());
            current = connection;
            unreachable = false;
            sendSample();
            receipts.welcomed(welcome);
            repeatUnacknowledged(connection);
            sendDigest(connection);
            Optional.ofNullable(lockspaces).ifPresent(Lockspaces::announce);
            LOG.info("Linked to {} as {}", url, server.host());
        }

        @Override
        public void obey(Order order) {
            RestoreReport asked = restore;
            if (asked != null && asked.answers(order)) {
                return;
            }
            if (!(leaving
                    && (order instanceof Order.StartJob
                            || order instanceof Order.StartVm
                            || order instanceof Order.ReceiveVm))) {
                history.noteStart(order);
                runnerOf(order.attempt()).obey(order);
            }
        }

        @Override
        public void obey(LockspaceOrder order) {
            Optional.ofNullable(lockspaces).ifPresent(served -> served.obey(order));
        }

        @Override
        public void sleep(Connection connection) {
            if (reports().allMatch(Report::hasEnded)) {
                var unused = sleeper.sleep().thenAccept(connection::end);
            } else {
                connection.end("this host has work, and so stays awake");
            }
        }

        @Override
        public void readLog(Connection connection, ToAgent.ReadLog request) {
            logs.read(runnerOf(request.attempt()), request, connection.outbox()::add);
        }

        @Override
        public void askVms(Connection connection, long request, Function<Runner, CompletableFuture<Void>> work) {
            var unused = work.apply(requireNonNull(runners.get(Workload.Kind.VM)))
                    .whenComplete((done, failure) -> connection
                            .outbox()
                            .add(new ToServer.LogChunk(
                                    request,
                                    "",
                                    0,
                                    false,
                                    failure == null ? null : String.valueOf(failure.getMessage()),
                                    false)));
        }

        @Override
        public void ask(Connection connection, ToAgent.AskSlot request) {
            var unused = runnerOf(request.attempt())
                    .ask(request.attempt(), request.asked())
                    .whenComplete((session, failure) -> connection
                            .outbox()
                            .add(new ToServer.SlotAnswer(
                                    request.request(), session, failure == null ? null : refusal(failure))));
        }

        private Refusal refusal(Throwable failure) {
            return (failure instanceof CompletionException ? failure.getCause() : failure)
                            instanceof RefusedException refused
                    ? refused.refusal()
                    : new Refusal(
                            Refusal.Code.UNAVAILABLE,
                            "The session does not answer on host " + server.host()
                                    + ", where its job may be suspended.",
                            "Try again shortly.");
        }

        @Override
        public void retain(Duration keep) {
            runners.values().forEach(runner -> runner.retain(keep));
        }

        @Override
        public void sendDigest(Connection connection) {
            Link.this.sendDigest(connection);
        }

        private Runner runnerOf(Attempt attempt) {
            return requireNonNull(runners.get(attempt.workload().kind()));
        }
    }
}
