package dev.drover.agent.migration;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where the disks of an expected VM go.
 *
 * @param sockets the directory in which its QEMU listens, as this agent names it; absent for a stopped VM
 */
public record IncomingDisks(
        FileTransfer.Places places, @Nullable Path sockets) {}
