package dev.drover.agent.sanlock;

import dev.drover.protocol.api.lockspace.LeaseName;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Optional;

/**
 * The record of a lockspace's slot, and of a lease's first sector.
 *
 * @param name in a slot the host's, and in a lease its own
 * @param writer in a lease, who wrote this record; in a slot, an event
 * @param intact the checksum was right
 */
record Leader(
        int magic,
        int format,
        int flags,
        int sectorBytes,
        long hosts,
        long maxHosts,
        Owner owner,
        long version,
        String lockspace,
        String name,
        int ioTimeoutSeconds,
        Owner writer,
        boolean intact) {
    static final int BYTES = 200;
    static final int SLOT = 0x12212010;
    static final int LEASE = 0x06152010;
    static final int CLEARED = 0x11282016;
    private static final int SLOT_FORMAT = 0x00030004;
    private static final int LEASE_FORMAT = 0x00060004;
    private static final int SHORT_HOLD = 1;
    private static final int NAME_BYTES = 48;
    private static final int CHECKED = 168;

    static Leader ofSlot(Layout layout, String lockspace, int ioTimeoutSeconds) {
        return new Leader(
                SLOT,
                SLOT_FORMAT,
                layout.alignFlag(),
                layout.sectorBytes,
                0,
                1,
                Owner.NOBODY,
                0,
                lockspace,
                "",
                ioTimeoutSeconds,
                Owner.NOBODY,
                true);
    }

    static Leader ofLease(Layout layout, LeaseName name) {
        return new Leader(
                LEASE,
                LEASE_FORMAT,
                layout.alignFlag(),
                layout.sectorBytes,
                layout.hosts,
                layout.hosts,
                Owner.NOBODY,
                0,
                name.lockspace(),
                name.name(),
                0,
                Owner.NOBODY,
                true);
    }

    static Leader read(byte[] bytes, int at) {
        ByteBuffer in = ByteBuffer.wrap(bytes).slice(at, BYTES).order(ByteOrder.LITTLE_ENDIAN);
        return new Leader(
                in.getInt(0),
                in.getInt(4),
                in.getInt(8),
                in.getInt(12),
                in.getLong(16),
                in.getLong(24),
                new Owner(in.getLong(32), in.getLong(40), in.getLong(152)),
                in.getLong(48),
                text(bytes, at + 56),
                text(bytes, at + 104),
                Short.toUnsignedInt(in.getShort(174)),
                Owner.read(in, 176),
                in.getInt(CHECKED) == Checksum.of(bytes, at, CHECKED));
    }

    /** Most slots of a lockspace have never been joined, and a scan need not decode those. */
    static boolean everOwned(byte[] bytes, int at) {
        return ByteBuffer.wrap(bytes).getLong(at + 32) != 0;
    }

    byte[] sector(int size) {
        byte[] bytes = new byte[size];
        ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(magic)
                .putInt(format)
                .putInt(flags)
                .putInt(sectorBytes)
                .putLong(hosts)
                .putLong(maxHosts);
        out.putLong(owner.hostId()).putLong(owner.generation()).putLong(version).putLong(152, owner.timestamp());
        out.put(56, padded(lockspace)).put(104, padded(name));
        out.putInt(CHECKED, Checksum.of(bytes, 0, CHECKED)).putShort(174, (short) ioTimeoutSeconds);
        writer.write(out, 176);
        return bytes;
    }

    /** What is wrong with it as a slot of that lockspace. */
    Optional<String> faultAsSlot(String ofLockspace) {
        return fault(SLOT, SLOT_FORMAT, ofLockspace, name);
    }

    Optional<String> faultAsLease(LeaseName lease) {
        return fault(LEASE, LEASE_FORMAT, lease.lockspace(), lease.name());
    }

    private Optional<String> fault(int wantedMagic, int wantedFormat, String wantedLockspace, String wantedName) {
        if (magic != wantedMagic) {
            return Optional.of("it holds " + contents());
        }
        if (format >>> 16 != wantedFormat >>> 16) {
            return Optional.of("its format, 0x%08x, is unknown".formatted(format));
        }
        if (!intact) {
            return Optional.of("it is corrupt (wrong checksum)");
        }
        return lockspace.equals(wantedLockspace) && name.equals(wantedName)
                ? Optional.empty()
                : Optional.of("it holds " + contents());
    }

    String contents() {
        return switch (magic) {
            case SLOT -> "lockspace " + printable(lockspace);
            case LEASE -> "lease " + printable(lockspace + "/" + name);
            case CLEARED -> "a lease that was cleared";
            default -> "no sanlock record";
        };
    }

    String printableName() {
        return printable(name);
    }

    /** The slot's T, which very old holders left at zero. */
    int ioTimeoutOr(int ours) {
        return ioTimeoutSeconds == 0 ? ours : ioTimeoutSeconds;
    }

    boolean shortHold() {
        return (flags & SHORT_HOLD) != 0;
    }

    Leader heldBy(Owner host, String hostName, int ioTimeout) {
        return new Leader(
                magic,
                format,
                flags,
                sectorBytes,
                hosts,
                maxHosts,
                host,
                version,
                lockspace,
                hostName,
                ioTimeout,
                writer,
                true);
    }

    Leader stamped(long timestamp) {
        return heldBy(owner.at(timestamp), name, ioTimeoutSeconds);
    }

    Leader decided(long newVersion, Owner winner, Owner by, boolean briefly) {
        return new Leader(
                magic,
                format,
                briefly ? flags | SHORT_HOLD : flags & ~SHORT_HOLD,
                sectorBytes,
                hosts,
                maxHosts,
                winner,
                newVersion,
                lockspace,
                name,
                ioTimeoutSeconds,
                by,
                true);
    }

    /** One character a byte, so that any name is written back as it was read. */
    private static String text(byte[] bytes, int at) {
        int length = 0;
        while (length < NAME_BYTES && bytes[at + length] != 0) {
            length++;
        }
        return new String(bytes, at, length, StandardCharsets.ISO_8859_1);
    }

    private static byte[] padded(String text) {
        return Arrays.copyOf(text.getBytes(StandardCharsets.ISO_8859_1), NAME_BYTES);
    }

    private static String printable(String text) {
        return text.replaceAll("[^ -~]", "?");
    }
}
