package dev.drover.agent.migration;

/**
 * What is said at a migration's port, inside TLS. A source connects twice, and each time gives its purpose and the secret. On the first
 * connection it is sent a {@link TargetDescription} as JSON, and at the very end says whether the guest is to run or to stay paused. The
 * second carries libvirt's own protocol. A VM that brings disks first sends
 * its files on a connection of their own, and then relays each connection that QEMU makes for its memory and its disks.
 * A later release can add purposes, and offer them by a new field of the welcome.
 */
final class MigrationHandshake {
    static final int TALK = 'T';
    static final int TUNNEL = 'L';

    static final int FILES = 'F';
    static final int MEMORY = 'M';
    static final int DISKS = 'D';

    static final int ADMITTED = 'A';

    static final int RUN = 'R';
    static final int STAY_PAUSED = 'P';

    static final int SECRET_BYTES = 32;
    static final int LONGEST_WELCOME = 1 << 20;

    private MigrationHandshake() {}
}
