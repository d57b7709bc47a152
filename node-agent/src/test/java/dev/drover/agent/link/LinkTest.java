package dev.drover.agent.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.agent.work.LogFile;
import dev.drover.agent.work.Runner;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Load;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobEnd;
import dev.drover.protocol.agent.Report.JobReport;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.agent.ToServer.Heartbeat;
import dev.drover.protocol.agent.ToServer.Hello;
import dev.drover.protocol.agent.ToServer.LogChunk;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinkTest {
    private static final Attempt JOB = new Attempt(Workload.job("7"), 1, 1, 1);
    private static final JobReport RUNNING = new JobReport(JOB, Instant.EPOCH, null);
    private static final JobReport ENDED =
            new JobReport(JOB, Instant.EPOCH, new JobEnd(Instant.EPOCH, 0, null, null, null, false, null));
    private static final Duration PATIENT = Duration.ofSeconds(60);

    @TempDir
    Path directory;

    private final BlockingQueue<Order> orders = new LinkedBlockingQueue<>();
    private volatile HostFacts facts = new HostFacts(
            "1",
            Resources.NONE,
            new Processors(1, 1),
            null,
            "off",
            VmSupport.PLAIN,
            "proc",
            List.of(),
            PowerSaving.NONE);
    private volatile List<Report> reports = List.of();
    private volatile boolean logComplete;
    private volatile long sleptMillis;
    private String sleepCommand;
    private FakeServer server;
    private ControlPlane plane;
    private Link link;

    @BeforeEach
    void listen() throws IOException {
        server = new FakeServer();
        plane = new ControlPlane(
                List.of(server.url()),
                null,
                Files.writeString(directory.resolve("token"), "\uFEFFsecret\r\n"),
                "n1",
                null,
                null);
    }

    @AfterEach
    void close() throws IOException {
        if (link != null) {
            link.close();
        }
        server.close();
    }

    @Test
    void saysHelloThenReportsAndRepeatsAnEnd() throws Exception {
        reports = List.of(ENDED);
        start(PATIENT, false);

        assertThat(server.accept()).startsWith("GET /v1/agents/n1/link ").contains("Authorization: Bearer secret\r\n");
        assertThat(server.receive(ToServer.class))
                .isEqualTo(new Hello(
                        2, new Membership(directory.resolve("cluster.json")).agentId(), null, null, facts, false, 0L));
        server.send(new ToAgent.Welcome(1, "c1", 0, 5, null, null));
        server.send(new ToAgent.HeartbeatAnswer(server.receive(Heartbeat.class).number(), null, false));
        assertThat(server.receive(JobReport.class)).isEqualTo(ENDED);
        assertThat(server.receive(JobReport.class)).isEqualTo(ENDED);
        assertThat(server.receive(Heartbeat.class).rttMillis()).isPositive();
    }

    @Test
    void aNewLinkBeginsWithTheLatestSample() throws Exception {
        start(PATIENT, false);
        for (int idle = 1; idle <= 3; idle++) {
            link.sample(new LoadSample(Load.NONE, Load.NONE, Load.NONE, idle, 0, 0, List.of()));
        }
        welcome("c1");

        assertThat(server.receive(LoadSample.class).keyboardIdleSeconds()).isEqualTo(3);
    }

    @Test
    void passesOverStaleUnknownAndBrokenMessages() throws Exception {
        start(PATIENT, false);
        welcome("c1");
        server.send(new ToAgent.Ordered(4, new Order.Stop(JOB, 1)));
        server.send("{\"type\":\"fromTheFuture\"}");
        server.send("{\"type\":\"order\",\"linkEpoch\":5,\"order\":{\"type\":\"freeze\"}}");
        server.send("{");
        server.send(new ToAgent.Ordered(5, new Order.Check(JOB)));

        assertThat(orders.poll(20, TimeUnit.SECONDS)).isEqualTo(new Order.Check(JOB));
    }

    @Test
    void aLeavingAgentStartsNothing() throws Exception {
        start(PATIENT, true);
        assertThat(welcome("c1").leaving()).isTrue();
        server.send(new ToAgent.Ordered(5, new Order.StartJob(JOB, "ada", null, List.of("h"))));
        server.send(new ToAgent.Ordered(5, new Order.Forget(JOB)));

        assertThat(orders.poll(20, TimeUnit.SECONDS)).isEqualTo(new Order.Forget(JOB));
    }

    @Test
    void givesUpASilentServerAndReportsAfresh() throws Exception {
        reports = List.of(RUNNING);
        start(Duration.ofMillis(1500), false);
        welcome("c1");

        assertThat(welcome("c1").clusterId()).isEqualTo("c1");
        assertThat(server.receive(ToServer.WithReceipt.class).news()).isEqualTo(RUNNING);
    }

    @Test
    void dialsAgainWhenTheClockHasJumped() throws Exception {
        start(Duration.ofHours(1), false);
        welcome("c1");
        server.receive(Heartbeat.class);
        sleptMillis = 3_600_000;
        assertThat(welcome("c1").clusterId()).isEqualTo("c1");
        assertThat(server.receive(Heartbeat.class).clock())
                .isAfter(Instant.now().plusSeconds(3500));
    }

    @Test
    void dialsAgainWhenItHasNotSlept() throws Exception {
        Path tries = directory.resolve("tries");
        sleepCommand = "echo try >> '" + tries + "'; false";
        reports = List.of(new JobReport(JOB, Instant.EPOCH, null));
        start(Duration.ofHours(1), false);
        welcome("c1");
        server.send(new ToAgent.Sleep());
        welcome("c1");
        assertThat(tries).as("what a host with work did").doesNotExist();

        reports = List.of();
        server.send(new ToAgent.Sleep());
        welcome("c1");
        assertThat(tries).hasContent("try");
    }

    @Test
    void dialsAgainAfterARefusalAndAGoodbyeButNotForAChangeOfFacts() throws Exception {
        start(PATIENT, false);
        server.request();
        server.respond("HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        welcome("c1");
        server.send(new ToAgent.Goodbye("restarting"));
        welcome("c1");
        facts = new HostFacts(
                "1",
                Resources.NONE,
                new Processors(1, 1),
                "tcg",
                null,
                VmSupport.PLAIN,
                "proc",
                List.of(),
                PowerSaving.NONE);

        assertThat(server.receive(ToServer.Facts.class).facts()).isEqualTo(facts);
    }

    @Test
    void takesNoOrderFromAnotherCluster() throws Exception {
        new Membership(directory.resolve("cluster.json")).join("c1");
        start(PATIENT, false);
        welcome("c2");

        assertThat(welcome("c1").clusterId()).isEqualTo("c1");
    }

    @Test
    void aLogReadWaitsForOutputAndIsCutIntoChunks() throws Exception {
        start(PATIENT, false);
        welcome("c1");
        server.send(new ToAgent.ReadLog(1, JOB, false, 0, 60_000));
        server.send(new ToAgent.ReadLog(2, JOB, false, 0, 0));
        assertThat(server.receive(LogChunk.class)).isEqualTo(new LogChunk(2, "", 0, false, null, false));

        int size = AgentProtocol.LOG_CHUNK_BYTES + 3;
        AtomicFiles.write(directory.resolve("log"), new byte[size]);
        assertThat(Base64.getDecoder().decode(server.receive(LogChunk.class).base64()))
                .hasSize(size - 3);

        server.send(new ToAgent.ReadLog(3, JOB, false, size - 3, 60_000));
        assertThat(server.receive(LogChunk.class)).isEqualTo(new LogChunk(3, "AAAA", size, false, null, false));
        server.send(new ToAgent.ReadLog(4, JOB, false, size, 60_000));
        logComplete = true;
        assertThat(server.receive(LogChunk.class)).isEqualTo(new LogChunk(4, "", size, true, null, false));
    }

    @Test
    void theOutboxSendsHeartbeatsFirstAndOnlyTheLatestReport() throws Exception {
        Outbox outbox = new Outbox();
        outbox.add(RUNNING);
        outbox.add(ENDED);
        outbox.repeat(RUNNING);
        outbox.add(new Report.VmDeleted(JOB, Instant.EPOCH));
        outbox.add(new Heartbeat(1, null, Instant.EPOCH), null);

        assertThat(List.of(outbox.take(), outbox.take(), outbox.take()))
                .containsExactly(
                        new Heartbeat(1, null, Instant.EPOCH), ENDED, new Report.VmDeleted(JOB, Instant.EPOCH));
    }

    @Test
    void fetchesAnImageWithTheToken() throws Exception {
        FutureTask<byte[]> download = new FutureTask<>(() -> {
            try (InputStream in = plane.download(AgentProtocol.imagePath("n1", "abc"))) {
                return in.readAllBytes();
            }
        });
        new Thread(download).start();

        assertThat(server.request()).startsWith("GET /v1/agents/n1/images/abc ").contains("Bearer secret");
        server.respond("HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\ndisk");
        assertThat(download.get()).asString(UTF_8).isEqualTo("disk");
    }

    @ParameterizedTest
    @CsvSource({"404, true", "500, false", "502, false"})
    void onlyARefusalOfADownloadIsFinal(int status, boolean refused) throws Exception {
        FutureTask<InputStream> download = new FutureTask<>(() -> plane.download(AgentProtocol.imagePath("n1", "abc")));
        new Thread(download).start();
        server.request();
        server.respond("HTTP/1.1 " + status + " No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");

        Throwable failure = catchThrowable(download::get).getCause();

        assertThat(failure).hasMessageContaining("HTTP " + status);
        assertThat(failure instanceof ArchiveStore.RefusedException).isEqualTo(refused);
    }

    @Test
    void theOutboxHoldsManyShortAnswersAndFewLongOnes() {
        Outbox outbox = new Outbox();
        String full = Base64.getEncoder().encodeToString(new byte[AgentProtocol.LOG_CHUNK_BYTES]);
        for (int i = 0; i < 1000; i++) {
            outbox.add(new LogChunk(i, full, 0, false, null, false));
        }
        assertThat(Stream.generate(outbox::poll).takeWhile(Objects::nonNull).count())
                .isEqualTo(64);

        for (int i = 0; i < 2048; i++) {
            outbox.add(new ToServer.SlotAnswer(i, null, null));
        }
        assertThat(Stream.generate(outbox::poll).takeWhile(Objects::nonNull).count())
                .isEqualTo(2048);
    }

    private Hello welcome(String cluster) throws Exception {
        server.accept();
        Hello hello = server.receive(Hello.class);
        server.send(new ToAgent.Welcome(1, cluster, 0, 5, null, null));
        return hello;
    }

    private void start(Duration silence, boolean leaving) throws IOException {
        link = new Link(
                plane, directory, new Sleeper(sleepCommand), silence, () -> System.currentTimeMillis() + sleptMillis);
        link.start(() -> facts, Map.of(Workload.Kind.JOB, new FakeRunner()), leaving);
    }

    private final class FakeRunner implements Runner, LogFile {
        @Override
        public void obey(Order order) {
            orders.add(order);
        }

        @Override
        public List<Report> reports() {
            return reports;
        }

        @Override
        public LogFile log(Attempt attempt, boolean stderr) {
            return this;
        }

        @Override
        public Optional<FileChannel> open() throws IOException {
            Path log = directory.resolve("log");
            return Files.exists(log) ? Optional.of(FileChannel.open(log)) : Optional.empty();
        }

        @Override
        public boolean complete() {
            return logComplete;
        }

        @Override
        public void stopAll(String reason, Duration grace) {}

        @Override
        public void close() {}
    }
}
