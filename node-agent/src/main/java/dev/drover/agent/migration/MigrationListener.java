package dev.drover.agent.migration;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.MigrationEndpoint;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens for the guests that this host expects, on one port, and only while it expects one. */
public final class MigrationListener implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MigrationListener.class);
    private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Where to listen, which is also where sources are sent. */
    public interface Place {
        InetAddress find() throws IOException;
    }

    private final Place place;
    private final int firstPort;
    private final int lastPort;
    private final Duration handshakeTimeout;
    private final List<ExpectedGuest> expected = new ArrayList<>();
    private @Nullable Tls tls;
    private @Nullable ServerSocket listener;
    private @Nullable Thread acceptor;

    /** Port 0 stands for any. */
    public MigrationListener(Place place, int firstPort, int lastPort) {
        this(place, firstPort, lastPort, HANDSHAKE_TIMEOUT);
    }

    MigrationListener(Place place, int firstPort, int lastPort, Duration handshakeTimeout) {
        this.place = place;
        this.firstPort = firstPort;
        this.lastPort = lastPort;
        this.handshakeTimeout = handshakeTimeout;
    }

    /**
     * Lets one source in.
     *
     * @param libvirt the socket to which the source is relayed
     * @param word is told, at most once, that the source's copy is gone, and whether the guest was paused there
     */
    public synchronized ExpectedGuest open(
            TargetDescription welcome, Path libvirt, @Nullable IncomingDisks disks, Consumer<Boolean> word)
            throws IOException {
        if (tls == null) {
            tls = Tls.generate();
        }
        if (listener == null) {
            listener = listen(tls);
        }
        byte[] secret = new byte[MigrationHandshake.SECRET_BYTES];
        RANDOM.nextBytes(secret);
        MigrationEndpoint endpoint = new MigrationEndpoint(
                listener.getInetAddress().getHostAddress(),
                listener.getLocalPort(),
                tls.fingerprint(),
                HexFormat.of().formatHex(secret));
        ExpectedGuest opened = new ExpectedGuest(endpoint, welcome, libvirt, disks, word, this::forget);
        expected.add(opened);
        return opened;
    }

    private ServerSocket listen(Tls identity) throws IOException {
        ServerSocket socket = bind(place.find());
        acceptor = Threads.start("migration-accept", () -> accept(socket, identity));
        return socket;
    }

    private ServerSocket bind(InetAddress address) throws IOException {
        for (int port = firstPort; ; port++) {
            ServerSocket socket = new ServerSocket();
            try {
                socket.setReuseAddress(true);
                socket.setSoTimeout((int) handshakeTimeout.dividedBy(4).toMillis());
                socket.bind(new InetSocketAddress(address, port));
                return socket;
            } catch (IOException e) {
                socket.close();
                if (port >= lastPort) {
                    throw new IOException(
                            "it cannot listen on " + address.getHostAddress() + " at any port from " + firstPort
                                    + " to " + lastPort + " (" + e.getMessage()
                                    + "); check its agent's --migration-address and --migration-ports",
                            e);
                }
            }
        }
    }

    private void accept(ServerSocket socket, Tls identity) {
        try (PendingConnections pending = new PendingConnections(handshakeTimeout)) {
            while (!socket.isClosed()) {
                try {
                    Socket caller = socket.accept();
                    pending.enter(caller);
                    Threads.start("migration-answer", () -> answer(caller, identity, pending));
                } catch (SocketTimeoutException e) {
                    LOG.trace("Nobody has called");
                } catch (IOException e) {
                    if (!socket.isClosed()) {
                        LOG.warn("Cannot take a migration's connection: {}", e.toString());
                        Thread.sleep(handshakeTimeout.dividedBy(10).toMillis());
                    }
                }
                pending.dismissOverdue();
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped listening for migrations");
        }
    }

    private void answer(Socket caller, Tls identity, PendingConnections pending) {
        try {
            Socket secure = identity.around(caller, false);
            DataInputStream in = new DataInputStream(secure.getInputStream());
            int purpose = in.readUnsignedByte();
            byte[] secret = new byte[MigrationHandshake.SECRET_BYTES];
            in.readFully(secret);
            Optional<ExpectedGuest> guest = find(secret);
            if (guest.isPresent()) {
                pending.letIn(caller);
                guest.get().serve(purpose, caller, secure);
            }
        } catch (IOException e) {
            LOG.debug("A connection from {} ended: {}", caller.getInetAddress(), e.toString());
        } finally {
            pending.dismiss(caller);
        }
    }

    private synchronized Optional<ExpectedGuest> find(byte[] secret) {
        return expected.stream()
                .filter(open -> MessageDigest.isEqual(
                        HexFormat.of().parseHex(open.endpoint().secret()), secret))
                .findFirst();
    }

    private synchronized void forget(ExpectedGuest guest) {
        expected.remove(guest);
        if (expected.isEmpty() && listener != null) {
            MigrationSockets.hangUp(listener);
            listener = null;
            awaitFreePort(requireNonNull(acceptor));
        }
    }

    /** The kernel keeps the port until the thread that waits on it has woken, and the next migration may need it at once. */
    private void awaitFreePort(Thread waiting) {
        try {
            waiting.interrupt();
            waiting.join(handshakeTimeout.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public synchronized void close() {
        List.copyOf(expected).forEach(ExpectedGuest::close);
    }
}
