package dev.drover.it.sanlock;

import dev.drover.agent.sanlock.DirectDisk;
import dev.drover.agent.sanlock.Disk;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.protocol.api.lockspace.LeaseArea;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Removes the liveness check: each look at a single slot finds one that nobody has ever joined, and so a free one. */
final class BlindDisk implements Disk {
    private static final int UNUSED_SLOT = 200;

    private final Disk real;
    private final LeaseArea lockspace;
    private final BooleanSupplier blind;

    BlindDisk(LeaseArea lockspace, BooleanSupplier blind) {
        this.real = new DirectDisk(lockspace);
        this.lockspace = lockspace;
        this.blind = blind;
    }

    @Override
    public byte[] read(long offset, int sectorBytes, int sectors, int keep, Duration limit)
            throws LeaseException, InterruptedException {
        long from = sectors == 1 && blind.getAsBoolean()
                ? lockspace.offsetBytes() + (long) UNUSED_SLOT * sectorBytes
                : offset;
        return real.read(from, sectorBytes, sectors, keep, limit);
    }

    @Override
    public void write(long offset, byte[] bytes, Duration limit) throws LeaseException, InterruptedException {
        real.write(offset, bytes, limit);
    }

    @Override
    public Shape shape(Duration limit) throws LeaseException, InterruptedException {
        return real.shape(limit);
    }

    @Override
    public void create(Duration limit) throws LeaseException, InterruptedException {
        real.create(limit);
    }

    @Override
    public void awaitWrites(Duration limit) throws LeaseException, InterruptedException {
        real.awaitWrites(limit);
    }

    @Override
    public void close() {
        real.close();
    }
}
