package dev.drover.agent.sanlock;

import dev.drover.protocol.api.lockspace.DiskHost;
import java.time.Duration;

/** Takes a slot for a new generation. */
final class Joining {
    private static final Duration LOOK_EVERY = Duration.ofSeconds(1);

    private final Seat seat;
    private final Area area;
    private final Time time;
    private final int sector;
    private long readBegan;

    Joining(Seat seat, Area area, Time time) {
        this.seat = seat;
        this.area = area;
        this.time = time;
        this.sector = seat.hostId() - 1;
    }

    /** Returns the record that is now ours. */
    Leader take() throws LeaseException, InterruptedException {
        // Finds a truncated file before anything is written to it.
        area.readAll();
        Leader found = read();
        if (!found.owner().free() && !found.name().equals(seat.nameOnDisk())) {
            found = outwait(found);
        }
        // Rivals wait by the slot's timeout, so our read and write must fit into that too.
        Duration wait = Duration.ofSeconds(2L * found.ioTimeoutOr(seat.ioTimeoutSeconds()));
        long due = readBegan + Math.min(wait.toNanos(), 2 * seat.ioTimeout().toNanos());
        Leader ours = found.heldBy(
                new Owner(seat.hostId(), found.owner().generation() + 1, time.timestamp()),
                seat.nameOnDisk(),
                seat.ioTimeoutSeconds());
        requireBefore(due);
        try {
            area.write(sector, ours::sector);
            requireBefore(due);
            time.sleep(wait);
            Leader after = read();
            if (!after.equals(ours)) {
                throw taken(after);
            }
            return ours;
        } catch (InterruptedException e) {
            withdraw(ours);
            throw e;
        }
    }

    /** Frees the slot of a join that was called off. A rival whose write this covers fails its own join, and no worse. */
    void withdraw(Leader ours) throws LeaseException, InterruptedException {
        // The write that was interrupted may still be on its way, and then the slot is not yet ours to free.
        area.awaitWrites();
        Leader now = read();
        if (now.name().equals(ours.name())
                && now.owner().is(seat.hostId(), ours.owner().generation())) {
            area.write(sector, now.stamped(0)::sector);
        }
    }

    private Leader outwait(Leader held) throws LeaseException, InterruptedException {
        long dead = time.nanos() + seat.deathOf(held).toNanos();
        while (true) {
            time.sleep(LOOK_EVERY);
            Leader now = read();
            if (now.owner().free()) {
                return now;
            }
            if (!now.equals(held)) {
                throw taken(now);
            }
            if (readBegan - dead > 0) {
                return now;
            }
        }
    }

    private Leader read() throws LeaseException, InterruptedException {
        readBegan = time.nanos();
        return area.readLeader(sector);
    }

    private void requireBefore(long due) throws LeaseException {
        if (time.nanos() - due > 0) {
            throw new LeaseException(
                    LeaseException.Kind.IO,
                    seat.area()
                            + " answered too slowly for a safe join. Check the storage, or use a longer I/O timeout.");
        }
    }

    private LeaseException taken(Leader slot) {
        return new LeaseException(
                LeaseException.Kind.HELD,
                "Host id %d of lockspace %s is in use by %s. Join with another host id, or have that host leave."
                        .formatted(seat.hostId(), seat.lockspace(), slot.printableName()),
                new DiskHost(seat.hostId(), slot.printableName(), slot.owner().generation(), "live"));
    }
}
