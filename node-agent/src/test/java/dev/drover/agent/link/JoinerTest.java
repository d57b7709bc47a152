package dev.drover.agent.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.drover.protocol.Json;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.host.JoinSpec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JoinerTest {
    private static final Enrolment.Overrides NO_FLAGS = new Enrolment.Overrides(null, List.of(), null);

    @TempDir
    Path state;

    private HttpServer server;
    private volatile String accepted = "";
    private volatile int places = 1;
    private volatile boolean losesAnswers;
    private volatile Thread killedOnJoining;
    private volatile int requests;

    @BeforeEach
    void listen() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private synchronized void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests++;
            String secret =
                    exchange.getRequestHeaders().getFirst("Authorization").substring("Bearer ".length());
            if (exchange.getRequestMethod().equals("GET")) {
                exchange.sendResponseHeaders(Secrets.hash(secret).equals(accepted) ? 204 : 401, -1);
            } else if (places == 0) {
                exchange.sendResponseHeaders(401, -1);
            } else {
                places--;
                accepted = Json.MAPPER
                        .readValue(exchange.getRequestBody(), JoinSpec.class)
                        .credentialSha256();
                if (killedOnJoining != null) {
                    killedOnJoining.interrupt();
                } else if (!losesAnswers) {
                    exchange.sendResponseHeaders(204, -1);
                }
            }
        }
    }

    private String token(String cluster, String host, String... authorities) {
        return new JoinToken(
                        cluster,
                        host,
                        List.of("http://127.0.0.1:" + server.getAddress().getPort()),
                        List.of(authorities),
                        Secrets.next())
                .text();
    }

    private Enrolment start(String token) throws IOException, InterruptedException {
        return new Joiner(state, NO_FLAGS, "machine").enrol(() -> token);
    }

    private String credentialsHash() throws IOException {
        return Secrets.hash(Files.readString(state.resolve("credential")).strip());
    }

    @Test
    void aJoinWhoseAnswerIsLostEndsWithTheCredentialThatWasAccepted() throws Exception {
        losesAnswers = true;

        assertThat(start(token("c", null)).host()).isEqualTo("machine");
        assertThat(credentialsHash()).isEqualTo(accepted);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(state.resolve("credential"))))
                .isEqualTo("rw-------");
    }

    @Test
    void aJoinThatIsCutOffIsFinishedByTheNextStartEvenIfItsInvitationIsGone() throws Exception {
        for (String token : List.of(token("c", "n1"), token("c", "n1"))) {
            accepted = "";
            places = 1;
            killedOnJoining = Thread.currentThread();
            assertThatThrownBy(() -> start(token)).isInstanceOf(InterruptedException.class);

            assertThat(start(token).host()).isEqualTo("n1");
            assertThat(credentialsHash()).isEqualTo(accepted);
        }
    }

    @Test
    void noTokenHarmsAHostThatHasJoinedNorDoesItsOwnLetItInAgain() throws Exception {
        String token = token("c", null);
        Enrolment joined = start(token);
        String credential = credentialsHash();
        int asked = requests;
        accepted = "";

        for (String later : Arrays.asList(token, null, "rubbish", token("other", null), token("c", "n2"))) {
            assertThat(start(later)).isEqualTo(joined);
        }
        assertThat(requests).isEqualTo(asked);
        assertThat(start(token("c", null))).as("with one that is refused").isEqualTo(joined);
        assertThat(credentialsHash()).isEqualTo(credential);
    }

    @Test
    void plainHttpIsRefusedBeyondLoopbackAndIsDialledOverTlsOnIt() throws IOException {
        Enrolment offered = Enrolment.offeredBy(JoinToken.parse(token("c", null)), "machine");
        var remote = new Enrolment.Overrides(null, List.of(URI.create("http://192.0.2.1:7420")), null);
        assertThatThrownBy(() -> offered.with(remote)).hasMessageContaining("plain HTTP");
        assertThat(offered.controlPlane(state, null).link(offered.servers().get(0)))
                .hasScheme("wss");
    }

    @Test
    void aHostThatHasNotJoinedIsToldHow() {
        assertThatThrownBy(() -> start(null)).hasMessageContaining("drover host invite");
    }
}
