package dev.drover.agent.migration;

/**
 * What is said at a migration's port, inside TLS. A source connects twice, and each time gives its purpose and the secret. On the first
 * connection it is sent a {@link TargetDescription} as JSON, and at the very end says whether the guest is to run or to stay paused. The
 * second carries libvirt's own protocol. A later release can add purposes, and offer them by a new field of the welcome.
 */
final class MigrationHandshake {
    static final int TALK = 'T';
    static final int TUNNEL = 'L';

    static final int ADMITTED = 'A';

    static final int RUN = 'R';
    static final int STAY_PAUSED = 'P';

    static final int SECRET_BYTES = 32;
    static final int LONGEST_WELCOME = 1 << 20;

    private MigrationHandshake() {}
}
