package dev.drover.protocol;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A WebSocket's binary messages as a stream of bytes. One thread may read while another writes. */
public final class WebSocketChannel implements ByteChannel {
    /** The server says something well within this, however quiet the other end is. */
    private static final Duration SILENCE = Duration.ofMinutes(2);

    private static final Duration STALL = Duration.ofMinutes(5);

    /** It holds one message at most, since the next is asked for only once that has been taken. Empty stands for the end. */
    private final BlockingQueue<Optional<ByteBuffer>> messages;

    private final WebSocket socket;
    private final AtomicBoolean closedNormally;
    private ByteBuffer rest = ByteBuffer.allocate(0);
    private boolean ended;

    private WebSocketChannel(
            WebSocket socket, BlockingQueue<Optional<ByteBuffer>> messages, AtomicBoolean closedNormally) {
        this.socket = socket;
        this.closedNormally = closedNormally;
        this.messages = messages;
    }

    /** A refusal is thrown as it is, as a {@link WebSocketHandshakeException}. */
    public static WebSocketChannel open(WebSocket.Builder request, URI url) throws IOException {
        BlockingQueue<Optional<ByteBuffer>> messages = new LinkedBlockingQueue<>();
        AtomicBoolean closedNormally = new AtomicBoolean();
        WebSocket.Listener listener = new WebSocket.Listener() {
            @Override
            public @Nullable CompletionStage<?> onBinary(WebSocket socket, ByteBuffer data, boolean last) {
                messages.add(Optional.of(
                        ByteBuffer.allocate(data.remaining()).put(data).flip()));
                return null;
            }

            @Override
            public @Nullable CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
                closedNormally.set(status == WebSocket.NORMAL_CLOSURE);
                messages.add(Optional.empty());
                return null;
            }

            @Override
            public void onError(WebSocket socket, Throwable error) {
                messages.add(Optional.empty());
            }
        };
        return new WebSocketChannel(await(request.buildAsync(url, listener), SILENCE), messages, closedNormally);
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        while (!rest.hasRemaining() && !ended) {
            try {
                Optional<ByteBuffer> next = messages.poll(SILENCE.toSeconds(), TimeUnit.SECONDS);
                if (next == null) {
                    throw new IOException("the server has fallen silent");
                }
                ended = next.isEmpty();
                rest = next.orElse(rest);
                socket.request(1);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
            }
        }
        int count = Math.min(rest.remaining(), into.remaining());
        into.put(rest.slice().limit(count));
        rest.position(rest.position() + count);
        return ended ? -1 : count;
    }

    @Override
    public int write(ByteBuffer bytes) throws IOException {
        int count = bytes.remaining();
        await(socket.sendBinary(bytes.slice(), true), STALL);
        bytes.position(bytes.limit());
        return count;
    }

    /** Says that nothing more will be written. The other end closes once it has taken all that was. */
    public void finish() throws IOException {
        await(socket.sendClose(WebSocket.NORMAL_CLOSURE, ""), STALL);
    }

    /** After {@link #finish}. It throws if the connection breaks instead, as the other end may then lack some of what was written. */
    public void awaitClose() throws IOException {
        Channels.newInputStream(this).transferTo(OutputStream.nullOutputStream());
        if (!closedNormally.get()) {
            throw new IOException("the connection broke off");
        }
    }

    /** Copies both ways until this end is closed, and closes both. */
    public void relay(ByteChannel other) throws IOException {
        Thread sending = new Thread(
                () -> {
                    try {
                        Channels.newInputStream(new OneWay(other)).transferTo(Channels.newOutputStream(this));
                        finish();
                    } catch (IOException e) {
                        close();
                    }
                },
                "stream-relay");
        sending.setDaemon(true);
        sending.start();
        try (other;
                WebSocketChannel own = this) {
            Channels.newInputStream(own).transferTo(Channels.newOutputStream(new OneWay(other)));
        }
    }

    /** Hides a socket from {@link Channels}, whose streams would take one lock for reading it and for writing it. */
    private record OneWay(ByteChannel channel) implements ByteChannel {
        @Override
        public int read(ByteBuffer into) throws IOException {
            return channel.read(into);
        }

        @Override
        public int write(ByteBuffer bytes) throws IOException {
            return channel.write(bytes);
        }

        @Override
        public boolean isOpen() {
            return channel.isOpen();
        }

        @Override
        public void close() {}
    }

    @Override
    public boolean isOpen() {
        return !socket.isInputClosed();
    }

    @Override
    public void close() {
        socket.abort();
        messages.add(Optional.empty());
    }

    private static <T> T await(Future<T> result, Duration patience) throws IOException {
        try {
            return result.get(patience.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        } catch (TimeoutException e) {
            throw new IOException("the server takes nothing in", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }
}
