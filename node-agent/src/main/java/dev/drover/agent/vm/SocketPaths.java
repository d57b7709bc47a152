package dev.drover.agent.vm;

import dev.drover.agent.work.Libc;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Names for sockets under the agent's directory. A socket's path holds only 107 bytes, so a longer one goes by way of a
 * descriptor in /proc, which libvirtd can follow for as long as this agent lives. It needs the name only to bind or connect.
 */
final class SocketPaths implements AutoCloseable {
    private static final int LONGEST = 100;

    private final Path directory;
    private int descriptor = -1;

    SocketPaths(Path directory) {
        this.directory = directory;
    }

    synchronized Path shortened(Path socket) throws IOException {
        if (socket.toString().matches("[ -~&&[^,]]{1," + LONGEST + "}")) {
            return socket;
        }
        if (descriptor < 0) {
            descriptor = Libc.open(directory, 0);
        }
        return Path.of("/proc/" + ProcessHandle.current().pid() + "/fd/" + descriptor)
                .resolve(directory.relativize(socket));
    }

    @Override
    public synchronized void close() {
        if (descriptor >= 0) {
            Libc.C.close(descriptor);
            descriptor = -1;
        }
    }
}
