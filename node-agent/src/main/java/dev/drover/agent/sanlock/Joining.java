package dev.drover.agent.sanlock;

import java.time.Duration;

/** Takes a slot for a new generation. */
final class Joining {
    private static final Duration LOOK_EVERY = Duration.ofSeconds(1);

    private final HostPlace place;
    private final Area area;
    private final Time time;
    private final int sector;
    private long readBegan;

    Joining(HostPlace place, Area area, Time time) {
        this.place = place;
        this.area = area;
        this.time = time;
        this.sector = place.hostId() - 1;
    }

    /** Returns the record that is now ours. */
    Leader take() throws LeaseException, InterruptedException {
        // Finds a truncated file before anything is written to it.
        area.readAll();
        Leader found = read();
        if (!found.owner().free() && !found.name().equals(place.nameOnDisk())) {
            found = outwait(found);
        }
        // Rivals wait by the slot's timeout, so our read and write must fit into that too.
        Duration wait = Duration.ofSeconds(2L * found.ioTimeoutOr(place.ioTimeoutSeconds()));
        long due = readBegan + Math.min(wait.toNanos(), 2 * place.ioTimeout().toNanos());
        Leader ours = found.heldBy(
                new Owner(place.hostId(), found.owner().generation() + 1, time.timestamp()),
                place.nameOnDisk(),
                place.ioTimeoutSeconds());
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
                && now.owner().is(place.hostId(), ours.owner().generation())) {
            area.write(sector, now.stamped(0)::sector);
        }
    }

    private Leader outwait(Leader held) throws LeaseException, InterruptedException {
        long dead = time.nanos() + place.deathOf(held).toNanos();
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
                    place.area()
                            + " answered too slowly for a safe join. Check the storage, or use a longer I/O timeout.");
        }
    }

    private LeaseException taken(Leader slot) {
        return new LeaseException(
                LeaseException.Kind.HELD,
                "Host id %d of lockspace %s is in use by %s. Join with another host id, or have that host leave."
                        .formatted(place.hostId(), place.lockspace(), slot.printableName()));
    }
}
