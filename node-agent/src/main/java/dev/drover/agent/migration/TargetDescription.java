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
    public String memorySocket() {
        return socket("memory");
    }

    public String disksSocket() {
        return socket("disks");
    }

    /** libvirt's AppArmor profile lets a guest's QEMU listen only under such a name, in /run/libvirt. */
    private String socket(String name) {
        return name + (session ? ".sock" : ".tunnelmigrate.dest." + domain);
    }
}
