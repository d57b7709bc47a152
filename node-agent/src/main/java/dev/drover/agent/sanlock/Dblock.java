package dev.drover.agent.sanlock;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Optional;

/**
 * One host's sector of a lease: its part in the ballots, and its mode block.
 *
 * @param started the ballot that it has begun
 * @param accepted the ballot in which it made its proposal, or 0
 * @param version the one being decided
 * @param sharedIn the generation in which it holds the lease shared, or 0
 */
record Dblock(long started, long accepted, Owner proposal, long version, boolean released, long sharedIn) {
    static final Dblock EMPTY = new Dblock(0, 0, Owner.NOBODY, 0, false, 0);
    private static final int CHECKED = 48;
    private static final int MODE = 128;
    private static final byte[] ZEROS = new byte[MODE + 16];

    /** Empty if it is corrupt. */
    static Optional<Dblock> read(byte[] bytes, int at) {
        if (blank(bytes, at)) {
            return Optional.of(EMPTY);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes).slice(at, ZEROS.length).order(ByteOrder.LITTLE_ENDIAN);
        Dblock block = new Dblock(
                in.getLong(0),
                in.getLong(8),
                Owner.read(in, 16),
                in.getLong(40),
                (in.getInt(52) & 1) != 0,
                (in.getInt(MODE) & 1) != 0 ? in.getLong(MODE + 8) : 0);
        int checksum = in.getInt(CHECKED);
        boolean unused = (block.started | block.accepted | block.proposal.hostId() | block.version | checksum) == 0;
        return unused || checksum == Checksum.of(bytes, at, CHECKED) ? Optional.of(block) : Optional.empty();
    }

    static boolean blank(byte[] bytes, int at) {
        return Arrays.equals(bytes, at, at + ZEROS.length, ZEROS, 0, ZEROS.length);
    }

    byte[] sector(int size) {
        byte[] bytes = new byte[size];
        ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        out.putLong(0, started).putLong(8, accepted).putLong(40, version);
        proposal.write(out, 16);
        out.putInt(CHECKED, Checksum.of(bytes, 0, CHECKED)).putInt(52, released ? 1 : 0);
        out.putInt(MODE, sharedIn != 0 ? 1 : 0).putLong(MODE + 8, sharedIn);
        return bytes;
    }

    boolean proposes(long forVersion) {
        return version == forVersion && accepted != 0 && proposal.hostId() != 0;
    }

    /** The ballot's values stay, because a rival in the same ballot needs them. */
    Dblock releasedSharing(long generation) {
        return new Dblock(started, accepted, proposal, version, true, generation);
    }
}
