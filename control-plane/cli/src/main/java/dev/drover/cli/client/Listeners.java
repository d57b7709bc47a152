package dev.drover.cli.client;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who listens on a loopback port, by the kernel's word. Any account can take a port that its server has left. */
final class Listeners {
    private static final String LISTENING = "0A";

    private Listeners() {}

    /** A connection to a socket that is the caller's own or root's, both of whom can read the caller's token anyway. Null if it is another's. */
    static @Nullable Socket connectIfTrusted(InetSocketAddress server, int timeoutMillis) throws IOException {
        Set<String> before = trusted(server);
        // More than once, for a server that has only just begun to listen.
        for (int tries = 0; tries < 3; tries++) {
            Socket socket = new Socket(Proxy.NO_PROXY);
            Set<String> after;
            try {
                socket.setTcpNoDelay(true);
                socket.connect(server, timeoutMillis);
                after = trusted(server);
            } catch (IOException e) {
                socket.close();
                throw e;
            }
            // The same socket before and after, so the port did not change hands in between.
            if (!after.isEmpty() && after.equals(before)) {
                return socket;
            }
            socket.close();
            if (after.equals(before)) {
                break;
            }
            before = after;
        }
        return null;
    }

    /** The inodes of the sockets that listen there. Empty if any is another account's. */
    private static Set<String> trusted(InetSocketAddress server) throws IOException {
        String own = Files.getAttribute(Path.of("/proc/self"), "unix:uid").toString();
        Set<String> inodes = new HashSet<>();
        for (String table : List.of("/proc/self/net/tcp", "/proc/self/net/tcp6")) {
            for (List<String> fields : listening(Path.of(table))) {
                if (answersAt(fields.get(1), server)) {
                    if (!fields.get(7).equals(own) && !fields.get(7).equals("0")) {
                        return Set.of();
                    }
                    inodes.add(fields.get(9));
                }
            }
        }
        return inodes;
    }

    /** The kernel lists listening sockets first, so the connections of a busy machine are not read. */
    private static List<List<String>> listening(Path table) throws IOException {
        if (!Files.exists(table)) {
            return List.of();
        }
        try (Stream<String> lines = Files.lines(table)) {
            return lines.skip(1)
                    .map(line -> List.of(line.strip().split(" +", -1)))
                    .takeWhile(fields -> fields.get(3).equals(LISTENING))
                    .toList();
        }
    }

    /** An address is written as 32-bit words in the machine's own byte order. */
    private static boolean answersAt(String local, InetSocketAddress server) throws UnknownHostException {
        int colon = local.indexOf(':');
        ByteBuffer bytes = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
        for (int at = 0; at < colon; at += 8) {
            bytes.putInt(Integer.parseUnsignedInt(local, at, at + 8, 16));
        }
        InetAddress address = InetAddress.getByAddress(bytes.array());
        return Integer.parseInt(local.substring(colon + 1), 16) == server.getPort()
                && (address.isAnyLocalAddress() || address.equals(server.getAddress()));
    }
}
