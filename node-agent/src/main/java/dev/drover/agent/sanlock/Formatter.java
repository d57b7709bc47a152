package dev.drover.agent.sanlock;

import dev.drover.protocol.api.lockspace.LeaseArea;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/** Writes a new area, but only over zeros or over an unfinished copy of itself. */
final class Formatter {
    private static final int CHUNK = 256 << 10;
    private static final int REQUEST_MAGIC = 0x08292011;
    private static final int REQUEST_FORMAT = 0x00010001;

    private final Disk disk;
    private final LeaseArea place;
    private final Layout layout;
    private final Leader first;
    private final Duration limit;

    Formatter(Disk disk, LeaseArea place, Layout layout, Leader first, Duration limit) {
        this.disk = disk;
        this.place = place;
        this.layout = layout;
        this.first = first;
        this.limit = limit;
    }

    void format(Disk.Shape shape) throws LeaseException, InterruptedException {
        checkFit(shape);
        if (shape.bytes() > 0) {
            checkNeighbours();
            if (isFinished()) {
                return;
            }
        }
        disk.create(limit);
        // Backwards, so that a file has its whole length at once, and the area is invalid until the last write.
        for (int at = layout.areaBytes - CHUNK; at >= 0; at -= CHUNK) {
            byte[] chunk = chunk(at);
            if (at == 0) {
                Arrays.fill(chunk, 0, layout.sectorBytes, (byte) 0);
            }
            disk.write(place.offsetBytes() + at, chunk, limit);
        }
        disk.write(place.offsetBytes(), first.sector(layout.sectorBytes), limit);
    }

    private void checkFit(Disk.Shape shape) throws LeaseException {
        if (place.offsetBytes() % layout.areaBytes != 0) {
            throw refusal(
                    "the offset is not a multiple of the area's size",
                    "Give a multiple of " + layout.areaBytes / Layout.MIB + " MiB.");
        }
        if (shape.sectorBytes() > layout.sectorBytes) {
            throw refusal(
                    "the device has sectors of " + shape.sectorBytes() + " bytes",
                    "Use a lockspace with that sector size.");
        }
        if (shape.bytes() < place.offsetBytes() + layout.areaBytes) {
            if (!shape.grows()) {
                throw refusal("the device ends before the area would", "Give a lower offset, or extend the device.");
            }
            if (shape.bytes() % Layout.MIB != 0) {
                throw refusal(
                        "the file is truncated or holds other data, for it has " + shape.bytes() + " bytes",
                        "Give another file.");
            }
        }
    }

    /** Most of a large area is zeros, which would pass for free space. */
    private void checkNeighbours() throws LeaseException, InterruptedException {
        for (long size = 2L * layout.areaBytes; size <= Layout.EIGHT.areaBytes; size *= 2) {
            long into = place.offsetBytes() % size;
            Optional<Leader> earlier = into == 0 ? Optional.empty() : recordAt(place.offsetBytes() - into);
            if (earlier.flatMap(Layout::of)
                    .filter(other -> other.areaBytes > into)
                    .isPresent()) {
                throw refusal("it lies inside " + earlier.orElseThrow().contents(), "Give another offset.");
            }
        }
    }

    /** Whether the very same area is there already. Refuses whatever is not that, a part of that, or zeros. */
    private boolean isFinished() throws LeaseException, InterruptedException {
        int size = layout.sectorBytes;
        byte[] zeros = new byte[size];
        boolean same = true;
        boolean begunValid = false;
        for (int at = 0; at < layout.areaBytes; at += CHUNK) {
            byte[] read = disk.read(place.offsetBytes() + at, size, CHUNK / size, size, limit);
            same &= read.length == CHUNK;
            byte[] wanted = chunk(at);
            for (int from = 0; from < read.length; from += size) {
                boolean equal = Arrays.equals(read, from, from + size, wanted, from, from + size);
                if (!equal && !Arrays.equals(read, from, from + size, zeros, 0, size)) {
                    throw occupied();
                }
                begunValid |= equal && at + from == 0;
                same &= equal;
            }
        }
        if (begunValid && !same) {
            throw refusal(
                    "it holds " + first.contents() + ", truncated or corrupt",
                    "Stop all its users and zero the area, or give another place.");
        }
        return same;
    }

    private LeaseException occupied() throws LeaseException, InterruptedException {
        return recordAt(place.offsetBytes())
                .map(found -> refusal(
                        "it is in use, for it holds " + found.contents(),
                        "Adopt that with --adopt, or give another place."))
                .orElseGet(() -> refusal(
                        "it holds other data", "Give another place, or zero the area if that data is not needed."));
    }

    private Optional<Leader> recordAt(long offset) throws LeaseException, InterruptedException {
        byte[] bytes = disk.read(offset, Layout.EIGHT.sectorBytes, 1, Leader.BYTES, limit);
        return Optional.of(bytes)
                .filter(read -> read.length > 0)
                .map(read -> Leader.read(read, 0))
                .filter(found -> found.magic() == Leader.SLOT || found.magic() == Leader.LEASE);
    }

    /** A part of the finished area. */
    private byte[] chunk(int at) {
        int size = layout.sectorBytes;
        ByteBuffer out = ByteBuffer.allocate(CHUNK).order(ByteOrder.LITTLE_ENDIAN);
        byte[] record = first.sector(size);
        if (first.magic() == Leader.SLOT) {
            for (int sector = at / size; sector < layout.hosts && out.hasRemaining(); sector++) {
                out.put(record);
            }
        } else if (at == 0) {
            out.put(record).putInt(REQUEST_MAGIC).putInt(REQUEST_FORMAT);
        }
        return out.array();
    }

    private LeaseException refusal(String cause, String remedy) {
        return new LeaseException(
                LeaseException.Kind.INVALID,
                "Cannot format %s as %s: %s. %s".formatted(place, first.contents(), cause, remedy));
    }
}
