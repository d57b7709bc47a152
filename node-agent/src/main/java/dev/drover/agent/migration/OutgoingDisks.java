package dev.drover.agent.migration;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * The disks that a VM takes along.
 *
 * @param files those that no guest is writing, by the names that the target knows them by
 * @param sockets says where to listen for the source's QEMU
 */
public record OutgoingDisks(Map<String, Path> files, Sockets sockets) {
    public interface Sockets {
        /** A directory that only the VM can enter. Empty if its QEMU needs no relay. */
        Optional<Path> directoryFor(TargetDescription target) throws IOException;
    }
}
