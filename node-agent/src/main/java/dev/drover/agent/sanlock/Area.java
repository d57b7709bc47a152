package dev.drover.agent.sanlock;

import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A lockspace's or a lease's sectors, in the geometry that its first record states. */
final class Area implements AutoCloseable {
    private static final int LARGEST_SECTOR = 4096;
    private static final int READS = 3;

    interface Reading<T> {
        T get() throws LeaseException, InterruptedException;
    }

    private final Disk disk;
    private final LeaseArea place;
    private final String what;
    private final Function<Leader, Optional<String>> check;
    private final Duration limit;
    private volatile @Nullable Layout layout;

    private Area(Disk disk, LeaseArea place, String what, Function<Leader, Optional<String>> check, Duration limit) {
        this.disk = disk;
        this.place = place;
        this.what = what;
        this.check = check;
        this.limit = limit;
    }

    static Area ofLockspace(Disk disk, LeaseArea place, String name, Duration limit) {
        return new Area(disk, place, "lockspace " + name, slot -> slot.faultAsSlot(name), limit);
    }

    static Area ofLease(Disk disk, LeaseArea place, LeaseName name, Duration limit) {
        return new Area(disk, place, "lease " + name, leader -> leader.faultAsLease(name), limit);
    }

    /** A read that crossed a write can be torn, so a record is corrupt only if it stays so. */
    static <T> T untorn(Reading<T> reading) throws LeaseException, InterruptedException {
        for (int reads = 1; ; reads++) {
            try {
                return reading.get();
            } catch (LeaseException e) {
                if (e.kind() != LeaseException.Kind.INVALID || reads == READS) {
                    throw e;
                }
            }
        }
    }

    Layout layout() throws LeaseException, InterruptedException {
        Layout known = layout;
        if (known == null) {
            Leader first = untorn(() -> checked(Leader.read(read(0, LARGEST_SECTOR, 1), 0), 0));
            known = Layout.of(first).orElseThrow(() -> invalid("its sector size and area size do not go together"));
            layout = known;
        }
        return known;
    }

    /** The first {@link Leader#BYTES} of every sector, which is all that any record takes. */
    byte[] readAll() throws LeaseException, InterruptedException {
        return read(0, layout().sectorBytes, layout().sectors());
    }

    byte[] readSector(int sector) throws LeaseException, InterruptedException {
        return read(sector, layout().sectorBytes, 1);
    }

    Leader readLeader(int sector) throws LeaseException, InterruptedException {
        return untorn(() -> checked(Leader.read(readSector(sector), 0), sector));
    }

    Leader checked(Leader record, int sector) throws LeaseException {
        Optional<String> fault = check.apply(record);
        if (fault.isPresent()) {
            throw invalid(sector == 0 ? fault.get() : "in sector " + sector + ", " + fault.get());
        }
        return record;
    }

    void write(int sector, IntFunction<byte[]> record) throws LeaseException, InterruptedException {
        write(sector, record, limit);
    }

    /** @param record makes a sector of the given size */
    void write(int sector, IntFunction<byte[]> record, Duration within) throws LeaseException, InterruptedException {
        int size = layout().sectorBytes;
        disk.write(place.offsetBytes() + (long) sector * size, record.apply(size), within);
    }

    void awaitWrites() throws LeaseException, InterruptedException {
        disk.awaitWrites(limit);
    }

    LeaseException invalid(String fault) {
        return new LeaseException(
                LeaseException.Kind.INVALID,
                "%s is not usable as %s: %s. Check the path and the offset; if they are right, stop all its users, zero the area and create it again."
                        .formatted(place, what, fault));
    }

    @Override
    public void close() {
        disk.close();
    }

    private byte[] read(int first, int size, int sectors) throws LeaseException, InterruptedException {
        byte[] bytes = disk.read(place.offsetBytes() + (long) first * size, size, sectors, Leader.BYTES, limit);
        if (bytes.length < sectors * Leader.BYTES) {
            throw invalid("the file is truncated, and ends before the area does");
        }
        return bytes;
    }
}
