package dev.drover.agent.migration;

import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.function.IntConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies both ways between the other host and a libvirtd, until either of them hangs up. */
final class Relay {
    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);
    private static final int BUFFER_BYTES = 1 << 18;

    private interface Copying {
        void run(byte[] buffer) throws IOException;
    }

    private Relay() {}

    /**
     * @param lines those under the two ends, which are cut when this returns
     * @param sent is told of the bytes that have gone to the other host
     */
    static void run(Socket peer, SocketChannel libvirt, MigrationSockets lines, IntConsumer sent) {
        Threads.start(
                "migration-relay",
                () -> copy(lines, buffer -> {
                    for (int count; (count = libvirt.read(ByteBuffer.wrap(buffer))) >= 0; sent.accept(count)) {
                        peer.getOutputStream().write(buffer, 0, count);
                    }
                }));
        copy(lines, buffer -> {
            for (int count; (count = peer.getInputStream().read(buffer)) >= 0; ) {
                for (ByteBuffer rest = ByteBuffer.wrap(buffer, 0, count); rest.hasRemaining(); ) {
                    libvirt.write(rest);
                }
            }
        });
    }

    private static void copy(MigrationSockets lines, Copying copying) {
        try (lines) {
            copying.run(new byte[BUFFER_BYTES]);
        } catch (IOException e) {
            LOG.debug("A migration's relay ended: {}", e.toString());
        }
    }
}
