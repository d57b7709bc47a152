package dev.drover.agent.user;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Json;
import dev.drover.protocol.agent.SocketAnswer;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SocketTest {
    private static final SocketAnswer BUSY = new SocketAnswer("u", null, null, 429, "busy");

    @TempDir
    Path directory;

    private static SocketChannel connect(SocketFile socket) throws IOException {
        return SocketChannel.open(UnixDomainSocketAddress.of(socket.path()));
    }

    private static SocketAnswer read(SocketChannel channel) throws IOException {
        try (channel) {
            return Json.MAPPER.readValue(Channels.newInputStream(channel).readAllBytes(), SocketAnswer.class);
        }
    }

    @Test
    void anAccountsCallersShareOneRequestAndNoneHoldsUpTheNext() throws IOException {
        CompletableFuture<String> slowServer = new CompletableFuture<>();
        AtomicInteger requests = new AtomicInteger();
        List<SocketChannel> callers = new ArrayList<>();
        try (SocketFile socket = SocketFile.at(directory.resolve("s"))) {
            TokenSocketServer.open(
                    socket,
                    account -> {
                        requests.incrementAndGet();
                        return slowServer.thenApply(url -> new SocketAnswer(url, null, account, null, null));
                    },
                    BUSY);
            while (callers.size() < TokenSocketServer.MOST_WAITING_EACH) {
                callers.add(connect(socket));
            }
            callers.get(0).close();

            assertThat(read(connect(socket))).isEqualTo(BUSY);
            assertThat(requests).hasValue(1);
            slowServer.complete("u");
            assertThat(read(callers.get(callers.size() - 1)).token()).isEqualTo(System.getProperty("user.name"));
            assertThat(read(connect(socket)).token()).isNotNull();
        } finally {
            for (SocketChannel caller : callers) {
                caller.close();
            }
        }
    }

    @Test
    void aSecondAgentGetsAPathOfItsOwnAndKeepsIt() throws IOException {
        Path shared = directory.resolve("run/drover/agent.sock");
        Path own;
        try (SocketFile first = SocketFile.preferring(shared, directory);
                SocketFile second = SocketFile.preferring(shared, directory)) {
            own = second.path();
            assertThat(first.path()).isEqualTo(shared).isNotEqualTo(own);
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(own)))
                    .isEqualTo("rw-rw-rw-");
        }
        try (SocketFile again = SocketFile.ofItsOwn(directory)) {
            assertThat(again.path()).isEqualTo(own);
        }
        SocketFile.removePrivate(directory);
        assertThat(own.getParent()).doesNotExist();
    }

    @Test
    void aFileThatIsNoSocketIsLeftAlone() throws IOException {
        Path file = Files.writeString(directory.resolve("notes"), "mine");

        assertThatThrownBy(() -> SocketFile.at(file)).hasMessageContaining("another kind of file");
        assertThat(file).hasContent("mine");
    }
}
