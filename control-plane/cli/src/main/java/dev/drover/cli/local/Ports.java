package dev.drover.cli.local;

import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Random;

/** Finds room for the API on loopback. */
final class Ports {
    private Ports() {}

    static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Picks below the range that the kernel lends to outgoing connections, so the port is still free after a restart. */
    static int pick() {
        return new Random()
                .ints(200, 20_000, 32_768)
                .filter(Ports::isFree)
                .findFirst()
                .orElseThrow(() -> Failure.failed("No free port was found on loopback. Name one with --port."));
    }
}
