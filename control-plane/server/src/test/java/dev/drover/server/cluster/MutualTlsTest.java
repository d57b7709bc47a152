package dev.drover.server.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.server.auth.Identity;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Test;

class MutualTlsTest {
    private static final MutualTls OURS = new MutualTls(Identity.selfSigned("server"));
    private static final MutualTls THEIRS = new MutualTls(Identity.selfSigned("server"));

    @Test
    void twoHoldersOfTheKeyEachProveIt() throws SSLException {
        SSLEngine server = OURS.createServerSSLEngine("127.0.0.1", 1);
        shakeHands(OURS.createClientSSLEngine("127.0.0.1", 1), server);
        assertThat(server.getSession().getPeerCertificates()).hasSize(1);
    }

    @Test
    void anotherClustersKeyIsRefused() {
        assertThatThrownBy(() -> shakeHands(
                        THEIRS.createClientSSLEngine("127.0.0.1", 1), OURS.createServerSSLEngine("127.0.0.1", 1)))
                .isInstanceOf(SSLException.class);
    }

    private static void shakeHands(SSLEngine client, SSLEngine server) throws SSLException {
        ByteBuffer toServer = ByteBuffer.allocate(1 << 16);
        ByteBuffer toClient = ByteBuffer.allocate(1 << 16);
        client.beginHandshake();
        for (int round = 0; round < 20; round++) {
            step(client, toClient, toServer);
            step(server, toServer, toClient);
        }
    }

    private static void step(SSLEngine engine, ByteBuffer in, ByteBuffer out) throws SSLException {
        engine.wrap(ByteBuffer.allocate(0), out);
        engine.unwrap(in.flip(), ByteBuffer.allocate(1 << 16));
        in.compact();
        while (engine.getHandshakeStatus() == HandshakeStatus.NEED_TASK) {
            engine.getDelegatedTask().run();
        }
    }
}
