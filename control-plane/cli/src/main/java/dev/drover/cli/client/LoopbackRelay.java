package dev.drover.cli.client;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A port of this process that leads to a plain HTTP server, and checks who listens there for each connection. HttpURLConnection
 * dials again by itself when a server dies during a request, and would hand the token to whoever had taken its port.
 */
final class LoopbackRelay {
    private final ServerSocket port = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final InetSocketAddress server;
    private final int timeoutMillis;
    private final AtomicReference<@Nullable Socket> spare = new AtomicReference<>();

    private final Set<Socket> carried = ConcurrentHashMap.newKeySet();

    private interface Task {
        void run() throws IOException;
    }

    LoopbackRelay(InetSocketAddress server, int timeoutMillis) throws IOException {
        this.server = server;
        this.timeoutMillis = timeoutMillis;
        start(() -> {
            while (true) {
                Socket client = port.accept();
                start(() -> carry(client));
            }
        });
    }

    /** The URL that leads there. Empty if another account listens there, which must then prove itself over TLS. */
    Optional<String> open() throws IOException {
        Socket checked = Listeners.connectIfTrusted(server, timeoutMillis);
        try (Socket older = spare.getAndSet(checked)) {
            return checked == null
                    ? Optional.empty()
                    : Optional.of("http://" + new InetSocketAddress(port.getInetAddress(), 0).getHostString() + ":"
                            + port.getLocalPort());
        }
    }

    void close() throws IOException {
        port.close();
        for (Socket socket : carried) {
            socket.close();
        }
    }

    private void carry(Socket client) throws IOException {
        Socket ready = spare.getAndSet(null);
        try (client;
                Socket upstream = ready != null ? ready : Listeners.connectIfTrusted(server, timeoutMillis)) {
            if (upstream != null) {
                carried.addAll(List.of(client, upstream));
                client.setTcpNoDelay(true);
                start(() -> {
                    try (upstream) {
                        client.getInputStream().transferTo(upstream.getOutputStream());
                    }
                });
                upstream.getInputStream().transferTo(client.getOutputStream());
            }
        } finally {
            carried.removeIf(Socket::isClosed);
        }
    }

    private static void start(Task task) {
        Thread thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (IOException e) {
                        // Both ends are closed by now, which is how the caller learns of it.
                    }
                },
                "relay");
        thread.setDaemon(true);
        thread.start();
    }
}
