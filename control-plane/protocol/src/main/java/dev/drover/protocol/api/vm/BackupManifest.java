package dev.drover.protocol.api.vm;

import java.util.List;

/**
 * The first entry of a backup, which is a ZIP file. The last is {@link #CHECKSUMS}, as sha256sum writes it.
 *
 * @param spec each image that it names is an entry of the backup
 * @param nics the addresses that it had
 */
public record BackupManifest(int version, VmSpec spec, List<NicView> nics, String instanceId, Consistency consistency) {
    public static final int VERSION = 1;
    public static final String NAME = "vm.json";
    public static final String CHECKSUMS = "SHA256SUMS";

    /** What state its file systems are in. */
    public enum Consistency {
        STOPPED,
        FROZEN,
        /** The guest ran, and no agent in it answered. */
        AS_AFTER_A_CRASH
    }
}
