package dev.drover.agent.migration;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.work.SocketPaths;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A source's connections to its target. Closing it cuts short whatever it is doing, from any thread. */
public final class MigrationClient implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MigrationClient.class);
    private static final int ANSWER_MILLIS = 20_000;

    private final MigrationEndpoint endpoint;
    private final MigrationSockets talkLine = new MigrationSockets();
    private final MigrationSockets tunnelLines = new MigrationSockets();
    private final AtomicLong sent = new AtomicLong();
    private volatile @Nullable Socket talk;

    public MigrationClient(MigrationEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    TargetDescription enter() throws IOException {
        try {
            Socket target = connect(MigrationHandshake.TALK, talkLine);
            DataInputStream in = new DataInputStream(target.getInputStream());
            int length = in.readInt();
            if (length < 0 || length > MigrationHandshake.LONGEST_WELCOME) {
                throw new IOException("its welcome has " + length + " bytes");
            }
            TargetDescription welcome = Json.MAPPER.readValue(in.readNBytes(length), TargetDescription.class);
            talk = target;
            return welcome;
        } catch (IOException e) {
            throw new IOException(
                    "the target does not let this host in at " + endpoint + " (" + e.getMessage()
                            + "); if its agent was not"
                            + " restarted, check the firewall and its --migration-address and --migration-ports",
                    e);
        }
    }

    /** Relays the first connection to this socket, and no other, to the target's libvirtd. The caller removes the file. */
    void tunnel(Path socket) throws IOException {
        Socket target;
        try {
            target = connect(MigrationHandshake.TUNNEL, tunnelLines);
        } catch (IOException e) {
            throw new IOException("the target's libvirtd cannot be reached (" + e.getMessage() + ")", e);
        }
        target.setSoTimeout(0);
        ServerSocketChannel listener = tunnelLines.add(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
        listener.bind(UnixDomainSocketAddress.of(socket));
        Threads.start("migration-relay", () -> {
            try {
                SocketChannel daemon = tunnelLines.add(listener.accept());
                listener.close();
                Relay.run(target, daemon, tunnelLines, sent::addAndGet);
            } catch (IOException e) {
                LOG.debug("libvirt never called: {}", e.toString());
            }
        });
    }

    /** Returns once the target has them all on its disk. */
    void send(Map<String, Path> files) throws IOException {
        Socket target = connect(MigrationHandshake.FILES, tunnelLines);
        target.setSoTimeout(0);
        FileTransfer.send(files, target, sent::addAndGet);
    }

    /** Relays each connection that QEMU makes to the two sockets in this directory. */
    void relayQemu(Path directory, TargetDescription target) throws IOException {
        relayEach(directory.resolve(target.memorySocket()), MigrationHandshake.MEMORY);
        relayEach(directory.resolve(target.disksSocket()), MigrationHandshake.DISKS);
    }

    private void relayEach(Path socket, int purpose) throws IOException {
        ServerSocketChannel listener = tunnelLines.add(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
        Files.deleteIfExists(socket);
        try (SocketPaths paths = new SocketPaths(requireNonNull(socket.getParent()))) {
            listener.bind(UnixDomainSocketAddress.of(paths.shortened(socket)));
        }
        Files.setAttribute(
                socket,
                "unix:uid",
                Files.getAttribute(requireNonNull(socket.getParent()), "unix:uid"),
                LinkOption.NOFOLLOW_LINKS);
        Threads.start("migration-relay", () -> {
            try (listener) {
                for (int left = VmSpec.MOST_DISKS; left > 0; left--) {
                    MigrationSockets ends = tunnelLines.add(new MigrationSockets());
                    SocketChannel qemu = ends.add(listener.accept());
                    Socket target = connect(purpose, ends);
                    target.setSoTimeout(0);
                    Threads.start("migration-relay", () -> Relay.run(target, qemu, ends, sent::addAndGet));
                }
            } catch (IOException e) {
                LOG.debug("No more is relayed from {}: {}", socket, e.toString());
                cutTunnel();
            }
        });
    }

    private Socket connect(int purpose, MigrationSockets lines) throws IOException {
        Socket plain = lines.add(new Socket());
        plain.setSoTimeout(ANSWER_MILLIS);
        plain.connect(new InetSocketAddress(endpoint.address(), endpoint.port()), ANSWER_MILLIS);
        Socket secure = Tls.expecting(endpoint.fingerprint()).around(plain, true);
        byte[] secret = HexFormat.of().parseHex(endpoint.secret());
        secure.getOutputStream()
                .write(ByteBuffer.allocate(1 + secret.length)
                        .put((byte) purpose)
                        .put(secret)
                        .array());
        if (secure.getInputStream().read() != MigrationHandshake.ADMITTED) {
            throw new IOException("it hung up");
        }
        return secure;
    }

    long bytesSent() {
        return sent.get();
    }

    /** From now on libvirt can learn nothing more from the target, so a migration that it has not completed will fail. */
    void cutTunnel() {
        tunnelLines.close();
    }

    /** Only for a guest whose copy here is gone for good. It never waits, and the word may be lost. */
    public void handOver(String vm, boolean paused) {
        Socket target = talk;
        try {
            if (target != null) {
                target.getOutputStream().write(paused ? MigrationHandshake.STAY_PAUSED : MigrationHandshake.RUN);
            }
        } catch (IOException e) {
            LOG.info(
                    "The target at {} cannot be told to run VM {}, so the control plane will: {}",
                    endpoint,
                    vm,
                    e.toString());
        }
    }

    @Override
    public void close() {
        tunnelLines.close();
        talkLine.close();
    }
}
