package dev.drover.agent.migration;

import org.jspecify.annotations.Nullable;

/**
 * What a target tells the source that it lets in.
 *
 * @param domain the name that the guest is to have there
 * @param xml the domain as the target would describe it to boot it
 * @param session its libvirtd is an ordinary user's
 * @param sockets for a guest that brings its disks, the directory in which its QEMU listens, as its libvirtd names it
 */
public record TargetDescription(
        String domain,
        String xml,
        boolean session,
        @Nullable String sockets) {
    public static final String MEMORY_SOCKET = "memory.sock";
    public static final String DISKS_SOCKET = "disks.sock";
}
