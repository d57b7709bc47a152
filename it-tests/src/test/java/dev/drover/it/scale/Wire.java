package dev.drover.it.scale;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** One connection on a selector, with its unread and unsent bytes. Far cheaper than java.net.http, on cores that the server shares. */
final class Wire {
    private static final int MOST_BYTES = 16 << 20;
    private final SocketChannel channel;
    private final SelectionKey key;
    private ByteBuffer unread = ByteBuffer.allocate(2048).flip();
    private ByteBuffer unsent = ByteBuffer.allocate(2048);

    private final @Nullable Encryption tls;

    Wire(Selector selector, Endpoints servers, Object owner) throws IOException {
        tls = servers.tls() == null ? null : new Encryption(servers.tls());
        channel = SocketChannel.open();
        try {
            channel.configureBlocking(false);
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            key = channel.register(
                    selector, channel.connect(servers.next()) ? SelectionKey.OP_READ : SelectionKey.OP_CONNECT, owner);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Does what the selector found possible, and gives all that is unread. */
    ByteBuffer serve() throws IOException {
        if (key.isConnectable() && !channel.finishConnect()) {
            return unread;
        }
        if (key.isReadable()) {
            if (tls == null) {
                unread = read(unread.compact()).flip();
            } else {
                tls.received = read(tls.received);
            }
        }
        flush();
        return unread;
    }

    private ByteBuffer read(ByteBuffer after) throws IOException {
        ByteBuffer buffer = withRoom(after, 1024);
        if (channel.read(buffer) < 0) {
            throw new IOException("the server hung up");
        }
        return buffer;
    }

    void add(byte[] bytes) throws IOException {
        unsent = withRoom(unsent, bytes.length).put(bytes);
    }

    void flush() throws IOException {
        if (channel.isConnected()) {
            if (tls != null) {
                unread = tls.exchange(unsent, unread.compact()).flip();
            }
            if (outgoing().position() > 0) {
                channel.write(outgoing().flip());
                outgoing().compact();
            }
            key.interestOps(SelectionKey.OP_READ | (outgoing().position() > 0 ? SelectionKey.OP_WRITE : 0));
        }
    }

    boolean isBehind() {
        return unsent.position() > 0 || outgoing().position() > 0;
    }

    private ByteBuffer outgoing() {
        return tls == null ? unsent : tls.unsent;
    }

    void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static ByteBuffer withRoom(ByteBuffer buffer, int bytes) throws IOException {
        if (buffer.remaining() >= bytes) {
            return buffer;
        } else if (buffer.position() > MOST_BYTES) {
            throw new IOException("too much is waiting on the connection");
        }
        return ByteBuffer.allocate(2 * (buffer.position() + bytes)).put(buffer.flip());
    }
}
