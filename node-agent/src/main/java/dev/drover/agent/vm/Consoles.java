package dev.drover.agent.vm;

import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Lanes;
import dev.drover.agent.work.SocketPaths;
import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Types on guests' serial ports, through QEMU's socket. libvirt has no part in it, and what guests print is read from the log. */
final class Consoles implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Consoles.class);
    private static final Duration DEADLINE = Duration.ofSeconds(5);

    /** QEMU drops what the guest has not yet read when the line closes, so it is kept for a while. */
    private static final Duration IDLE = Duration.ofMinutes(1);

    private final VmFiles files;
    private final SocketPaths sockets;
    private final Lanes lanes = new Lanes("console");
    private final Map<String, Line> lines = new ConcurrentHashMap<>();

    Consoles(VmFiles files, SocketPaths sockets) {
        this.files = files;
        this.sockets = sockets;
    }

    CompletableFuture<Void> type(String id, byte[] input) {
        CompletableFuture<Void> typed = new CompletableFuture<>();
        lanes.run(id, () -> {
            try {
                if (!typed.isDone()) {
                    line(id).write(ByteBuffer.wrap(input));
                    typed.complete(null);
                }
            } catch (IOException e) {
                typed.completeExceptionally(
                        new IOException("Its serial port takes no input: " + Failures.describe(e) + "."));
            }
        });
        CompletableFuture.delayedExecutor(2 * DEADLINE.toSeconds(), TimeUnit.SECONDS, Runnable::run)
                .execute(() ->
                        typed.completeExceptionally(new IOException("Its serial port is too far behind. Try again.")));
        return typed;
    }

    private Line line(String id) throws IOException {
        Line line = lines.get(id);
        if (line == null || !line.renew()) {
            line = new Line(id);
            lines.put(id, line);
            Threads.start("console-line", line::drain);
        }
        return line;
    }

    private final class Line {
        private final String id;
        private final SocketChannel channel;
        private long usedAt = System.nanoTime();

        Line(String id) throws IOException {
            this.id = id;
            channel = SocketChannel.open(StandardProtocolFamily.UNIX);
            try {
                channel.configureBlocking(false);
                if (!channel.connect(UnixDomainSocketAddress.of(sockets.shortened(files.consoleSocket(id))))) {
                    throw new IOException("QEMU does not answer");
                }
            } catch (IOException e) {
                channel.close();
                throw e;
            }
        }

        synchronized boolean renew() {
            usedAt = System.nanoTime();
            return channel.isOpen();
        }

        private synchronized void closeIfIdle() throws IOException {
            if (System.nanoTime() - usedAt > IDLE.toNanos()) {
                channel.close();
            }
        }

        void write(ByteBuffer input) throws IOException {
            try (Selector room = Selector.open()) {
                channel.register(room, SelectionKey.OP_WRITE);
                for (channel.write(input); input.hasRemaining(); channel.write(input)) {
                    if (room.select(key -> {}, DEADLINE.toMillis()) == 0) {
                        throw new IOException("the guest is not reading it");
                    }
                }
            }
        }

        /** A guest stalls if its output is not taken. */
        void drain() {
            try (channel;
                    Selector output = Selector.open()) {
                channel.register(output, SelectionKey.OP_READ);
                ByteBuffer ignored = ByteBuffer.allocate(8192);
                while (channel.read(ignored.clear()) >= 0) {
                    output.select(key -> {}, DEADLINE.toMillis());
                    closeIfIdle();
                }
            } catch (IOException e) {
                LOG.debug("The console line of VM {} ended: {}", id, e.toString());
            } finally {
                lines.remove(id, this);
            }
        }
    }

    @Override
    public void close() {
        lanes.close();
        for (Line line : lines.values()) {
            try {
                line.channel.close();
            } catch (IOException e) {
                LOG.debug("Cannot close a console line", e);
            }
        }
    }
}
