package dev.drover.agent.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.work.Directories;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * The bridges and DHCP servers that this machine's guests need, which last as long as any guest's port is listed for them. The
 * list is in /run, where several agents of one machine share it, and where a reboot clears it along with what it describes.
 */
final class NetworkServices {
    private static final Path ROOT = Path.of("/run/drover-networks");

    /** A process can hold a file's lock only once. */
    private static final Object OWN_TURN = new Object();

    private NetworkServices() {}

    private interface Change {
        void make(DhcpServer server) throws IOException, InterruptedException;
    }

    /** Also puts back whatever of them has gone. */
    static void join(Map<String, NicView> ports) throws IOException, InterruptedException {
        NicView network = ports.values().iterator().next();
        inTurn(network, server -> {
            boolean changed = false;
            for (Map.Entry<String, NicView> port : ports.entrySet()) {
                Path listed = server.guests().resolve(port.getKey());
                if (Files.notExists(listed)) {
                    NicView nic = port.getValue();
                    readable(
                            Files.writeString(listed, nic.ip() == null ? "" : nic.mac() + "," + nic.ip() + "\n"),
                            "rw-r--r--");
                    changed = true;
                }
            }
            if (network.isOnDroversBridge()) {
                new OwnBridge(network).make();
            }
            if (network.dhcp() != null) {
                server.serve(changed);
            }
        });
    }

    static void leave(String port, NicView nic) throws IOException, InterruptedException {
        inTurn(nic, server -> {
            Files.deleteIfExists(server.guests().resolve(port));
            // Only a new server forgets the lease, whose address may next go to another MAC.
            server.stop();
            if (!Directories.list(server.guests(), "*").isEmpty()) {
                if (nic.dhcp() != null) {
                    server.serve(true);
                }
                return;
            }
            if (nic.isOnDroversBridge()) {
                new OwnBridge(nic).remove();
            }
            Directories.remove(server.directory());
        });
    }

    private static void inTurn(NicView network, Change change) throws IOException, InterruptedException {
        if (!network.isOnDroversBridge() && network.dhcp() == null) {
            return;
        }
        String identity =
                Files.readSymbolicLink(Path.of("/proc/self/ns/net")) + " " + network.bridge() + " " + network.network();
        DhcpServer server = new DhcpServer(
                network,
                ROOT.resolve(UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString()));
        synchronized (OWN_TURN) {
            readable(Files.createDirectories(ROOT), "rwxr-xr-x");
            try (FileChannel file = FileChannel.open(
                            ROOT.resolve("lock"),
                            Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                            AtomicFiles.PRIVATE);
                    FileLock turn = file.lock()) {
                readable(Files.createDirectories(server.directory()), "rwxr-xr-x");
                readable(Files.createDirectories(server.guests()), "rwxr-xr-x");
                change.make(server);
            }
        }
    }

    /** dnsmasq reads its guests after it has given up root. */
    private static void readable(Path path, String mode) throws IOException {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
    }
}
