package dev.drover.agent.migration;

import dev.drover.protocol.Json;
import dev.drover.protocol.agent.MigrationEndpoint;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The way in for one guest. It admits one source once, so what has arrived is never followed by another copy. */
public final class ExpectedGuest implements AutoCloseable {
    private final MigrationEndpoint endpoint;
    private final TargetDescription welcome;
    private final Path libvirt;
    private final Consumer<Boolean> word;
    private final Consumer<ExpectedGuest> whenClosed;
    private final MigrationSockets lines = new MigrationSockets();
    private final Set<Integer> served = ConcurrentHashMap.newKeySet();

    ExpectedGuest(
            MigrationEndpoint endpoint,
            TargetDescription welcome,
            Path libvirt,
            Consumer<Boolean> word,
            Consumer<ExpectedGuest> whenClosed) {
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
        } else if (purpose == MigrationHandshake.TUNNEL && served.add(purpose)) {
            tunnel(plain, secure);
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

    private void tunnel(Socket plain, Socket source) throws IOException {
        try (MigrationSockets ends = lines.add(new MigrationSockets())) {
            ends.add(plain);
            SocketChannel daemon = ends.add(SocketChannel.open(StandardProtocolFamily.UNIX));
            daemon.connect(UnixDomainSocketAddress.of(libvirt));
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
