package dev.drover.agent.work;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Names for sockets under the agent's directory. A socket's path holds only 107 bytes, so a longer one goes by way of a
 * descriptor in /proc, which libvirtd can follow for as long as this agent lives. It needs the name only to bind or connect.
 */
public final class SocketPaths implements AutoCloseable {
    private static final int LONGEST = 100;

    private final Path directory;
    private final @Nullable Path link;
    private int descriptor = -1;

    public SocketPaths(Path directory) {
        this(directory, null);
    }

    private SocketPaths(Path directory, @Nullable Path link) {
        this.directory = directory;
        this.link = link;
    }

    /**
     * For the system's daemon, through a link that only this boot has. After a reboot nothing can then start or resume a domain
     * that was defined before it, as libvirt-guests would, outside its lease and perhaps beside its successor.
     */
    public static SocketPaths untilReboot(Path directory, String tag) throws IOException {
        String boot =
                Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).substring(0, 8);
        Path link = Path.of("/run/drover-" + tag + "-" + boot);
        if (!Files.isSymbolicLink(link)) {
            Files.createSymbolicLink(link, directory);
        }
        return new SocketPaths(directory, link);
    }

    public synchronized Path shortened(Path socket) throws IOException {
        if (link != null) {
            return link.resolve(directory.relativize(socket));
        }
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
