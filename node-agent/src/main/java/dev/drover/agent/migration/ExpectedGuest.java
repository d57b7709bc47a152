package dev.drover.agent.migration;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.work.SocketPaths;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.MigrationEndpoint;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The way in for one guest. It admits one source once, so what has arrived is never followed by another copy. */
public final class ExpectedGuest implements AutoCloseable {
    private final MigrationEndpoint endpoint;
    private final TargetDescription welcome;
    private final Path libvirt;
    private final @Nullable IncomingDisks disks;
    private final Consumer<Boolean> word;
    private final Consumer<ExpectedGuest> whenClosed;
    private final MigrationSockets lines = new MigrationSockets();
    private final Set<Integer> served = ConcurrentHashMap.newKeySet();
    private volatile boolean hasFiles;

    ExpectedGuest(
            MigrationEndpoint endpoint,
            TargetDescription welcome,
            Path libvirt,
            @Nullable IncomingDisks disks,
            Consumer<Boolean> word,
            Consumer<ExpectedGuest> whenClosed) {
        this.disks = disks;
        this.endpoint = endpoint;
        this.welcome = welcome;
        this.libvirt = libvirt;
        this.word = word;
        this.whenClosed = whenClosed;
    }

    public MigrationEndpoint endpoint() {
        return endpoint;
    }

    /** Returns when the connection has served its purpose. */
    void serve(int purpose, Socket plain, Socket secure) throws IOException {
        if (purpose == MigrationHandshake.TALK && served.add(purpose)) {
            lines.add(plain);
            talk(secure);
        } else if (purpose == MigrationHandshake.FILES && disks != null && served.add(purpose)) {
            lines.add(plain);
            secure.getOutputStream().write(MigrationHandshake.ADMITTED);
            FileTransfer.receive(secure, disks.places(), () -> hasFiles = true);
        } else if (purpose == MigrationHandshake.TUNNEL && (disks == null || hasFiles) && served.add(purpose)) {
            relay(plain, secure, libvirt, false);
        } else if ((purpose == MigrationHandshake.MEMORY || purpose == MigrationHandshake.DISKS)
                && disks != null
                && disks.sockets() != null) {
            String name = purpose == MigrationHandshake.MEMORY ? welcome.memorySocket() : welcome.disksSocket();
            relay(plain, secure, disks.sockets().resolve(name), true);
        }
    }

    private void talk(Socket source) throws IOException {
        byte[] json = Json.MAPPER.writeValueAsBytes(welcome);
        DataOutputStream out = new DataOutputStream(source.getOutputStream());
        out.write(MigrationHandshake.ADMITTED);
        out.writeInt(json.length);
        out.write(json);
        int said = source.getInputStream().read();
        if (said == MigrationHandshake.RUN || said == MigrationHandshake.STAY_PAUSED) {
            word.accept(said == MigrationHandshake.STAY_PAUSED);
        }
    }

    private void relay(Socket plain, Socket source, Path socket, boolean ofQemu) throws IOException {
        try (MigrationSockets ends = lines.add(new MigrationSockets())) {
            ends.add(plain);
            SocketChannel daemon = ends.add(SocketChannel.open(StandardProtocolFamily.UNIX));
            try (SocketPaths paths = new SocketPaths(requireNonNull(socket.getParent()))) {
                daemon.connect(UnixDomainSocketAddress.of(paths.shortened(socket)));
            }
            // QEMU owns that directory, and could have put a link there to a socket that only this agent may use.
            if (ofQemu
                    && !daemon.getOption(ExtendedSocketOptions.SO_PEERCRED)
                            .user()
                            .equals(Files.getOwner(requireNonNull(socket.getParent())))) {
                throw new IOException(socket + " is not the guest's");
            }
            source.getOutputStream().write(MigrationHandshake.ADMITTED);
            Relay.run(source, daemon, ends, count -> {});
        }
    }

    /** Cuts the source off, at which libvirt drops a copy that is not yet whole. */
    @Override
    public void close() {
        lines.close();
        whenClosed.accept(this);
    }
}
