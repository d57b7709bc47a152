package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.client.Environment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AgentSocketTest {
    @TempDir
    Path dir;

    private FakeServer server;
    private ServerSocketChannel agent;

    @BeforeEach
    void listen() throws IOException {
        server = new FakeServer();
        agent = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(dir.resolve("s")));
    }

    @AfterEach
    void stop() throws IOException {
        agent.close();
        server.close();
    }

    private void agentAnswers(String... answers) {
        new Thread(() -> {
                    for (String fields : answers) {
                        try (SocketChannel caller = agent.accept()) {
                            caller.write(UTF_8.encode(
                                    ("{'url': '" + server.url() + "', " + fields + "}").replace('\'', '"')));
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                    }
                })
                .start();
    }

    private Run listVms(String token) {
        return Run.of(
                new Environment(Map.of("HOME", dir.toString(), "DROVER_SOCKET", "s", "DROVER_TOKEN", token), dir),
                "vm",
                "list");
    }

    @Test
    void aBusyAgentIsAskedAgainAndSoIsOneWhoseTokenHasLapsed() {
        agentAnswers("'status': 429, 'detail': 'Busy.'", "'token': 'old'", "'token': 'new'");
        server.answers(401, "{'detail': 'Expired.'}").answers(200, "{'items': []}");

        assertThat(listVms("").status()).isZero();
        assertThat(server.asked)
                .extracting(FakeServer.Asked::authorization)
                .containsExactly("Bearer old", "Bearer new");
    }

    @Test
    void aNewTokenThatIsRefusedTooEndsTheCommand() {
        agentAnswers("'token': 'old'", "'token': 'new'");
        server.answers(401, "{'detail': 'No.'}").answers(401, "{'detail': 'No.'}");

        assertThat(listVms("")).isEqualTo(new Run(1, "", "drover: No.\n"));
    }

    @Test
    void aCallerWhoIsRefusedCanStillUseATokenOfTheirOwn() {
        agentAnswers("'status': 403, 'detail': 'Shut out.'", "'status': 403, 'detail': 'Shut out.'");
        server.answers(200, "{'items': []}");

        assertThat(listVms("")).isEqualTo(new Run(1, "", "drover: Shut out.\n"));
        assertThat(listVms("mine").status()).isZero();
        assertThat(server.asked).extracting(FakeServer.Asked::authorization).containsExactly("Bearer mine");
    }

    @Test
    void aSocketThatNobodyListensOnIsStatusThree() throws IOException {
        agent.close();

        assertThat(listVms("").status()).isEqualTo(3);
    }
}
