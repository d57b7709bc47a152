package dev.drover.agent.sanlock;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * This host's slot of a lockspace, in one generation. One thread at a time renews it. Any thread may call the rest, also during a
 * renewal, and the methods that throw nothing never wait.
 */
public final class DeltaLease implements AutoCloseable {
    private final HostPlace place;
    private final Area area;
    private final Time time;
    private final long generation;
    private final Function<LeaseArea, Disk> disks;
    private final Map<LeaseName, Map<LeaseArea, PaxosLease>> leases = new ConcurrentHashMap<>();
    /** Keeps a renewal's write from following the leave's. */
    private final ReentrantLock writing = new ReentrantLock();
    /** What the slot holds, unless the last renewal failed. */
    private volatile @Nullable Leader written;

    private volatile @Nullable Scans scans;
    private volatile long renewedAt;
    private volatile @Nullable String over;

    DeltaLease(
            HostPlace place, Area area, Time time, Function<LeaseArea, Disk> disks, long generation, long renewedAt) {
        this.place = place;
        this.area = area;
        this.time = time;
        this.disks = disks;
        this.generation = generation;
        this.renewedAt = renewedAt;
    }

    public HostPlace place() {
        return place;
    }

    public long generation() {
        return generation;
    }

    /** The last good renewal by {@link Time#nanos}, from which all deadlines count. */
    public long renewedAt() {
        return renewedAt;
    }

    /** Every host id that has ever been joined, as of the latest scan that succeeded. */
    public List<DiskHost> hosts() {
        return requireNonNull(scans).hosts();
    }

    /** The same object each time, because a host has one voice in a lease. Does no I/O. */
    public PaxosLease lease(String name, LeaseArea where) {
        LeaseName whole = new LeaseName(place.lockspace(), name);
        return leases.computeIfAbsent(whole, unused -> new ConcurrentHashMap<>())
                .computeIfAbsent(
                        where,
                        unused -> new PaxosLease(
                                this, whole, Area.ofLease(disks.apply(where), where, whole, place.ioTimeout()), time));
    }

    /**
     * Scans the lockspace and rewrites the slot. Due every 2T, and about 0.5 s after a failure. The read may take T, and the write
     * whatever is left of 8T.
     *
     * @throws LeaseException LOST, for good, if the slot is no longer ours or 8T have passed; any other kind is worth another try
     */
    public void renew() throws LeaseException, InterruptedException {
        requireCurrent();
        Leader expected = written;
        Leader slot;
        try {
            slot = scan();
        } catch (LeaseException e) {
            written = null;
            throw e;
        }
        Optional<String> fault = faultOf(slot)
                .or(() -> Optional.of("its slot was overwritten")
                        .filter(unused -> expected != null && !expected.equals(slot)));
        writing.lockInterruptibly();
        try {
            if (fault.isPresent() && over == null) {
                written = null;
                over = fault.get();
            }
            requireCurrent();
            written = null;
            long began = time.nanos();
            // Others see only changes, so two renewals in one second must still differ.
            Leader next = slot.stamped(Math.max(time.timestamp(), slot.owner().timestamp() + 1));
            area.write(place.hostId() - 1, next::sector, place.expiry().minusNanos(began - renewedAt));
            written = next;
            requireCurrent();
            renewedAt = began;
        } finally {
            writing.unlock();
        }
    }

    /**
     * Frees the slot, which voids every lease of this generation at once: nothing may be using one. It takes one write. After a
     * failed or overdue renewal it reads first, and leaves alone a slot that is no longer ours. Renewals end even if it fails; it
     * may then be repeated. Closes this.
     */
    public void leave() throws LeaseException, InterruptedException {
        over = "it has left";
        if (!writing.tryLock(place.ioTimeout().toNanos(), TimeUnit.NANOSECONDS)) {
            throw new LeaseException(
                    LeaseException.Kind.IO,
                    "Cannot write " + place.area().path()
                            + ": a renewal has still not returned. Check this host's access to that storage.");
        }
        try {
            Leader slot = written;
            written = null;
            if (slot == null || expired()) {
                if (place.hostId() > area.layout().hosts) {
                    // The area was made anew, and smaller.
                    return;
                }
                area.awaitWrites();
                slot = Leader.read(area.readAll(), (place.hostId() - 1) * Leader.BYTES);
            }
            if (faultOf(slot).isEmpty()) {
                area.write(place.hostId() - 1, slot.stamped(0)::sector);
            }
        } finally {
            writing.unlock();
            close();
        }
    }

    /** Lets go of the files and writes nothing, so that another process can resume this generation and its leases. */
    @Override
    public void close() {
        if (over == null) {
            over = "it was closed";
        }
        area.close();
        leases.values().forEach(places -> places.values().forEach(PaxosLease::closeFile));
    }

    boolean current() {
        if (over == null && expired()) {
            over = "it was not renewed for " + place.expiry().toSeconds() + " s";
        }
        return over == null;
    }

    void requireCurrent() throws LeaseException {
        if (!current()) {
            throw new LeaseException(
                    LeaseException.Kind.LOST,
                    "This host no longer has host id %d of lockspace %s at %s: %s."
                            .formatted(place.hostId(), place.lockspace(), place.area(), over));
        }
    }

    /** Who has that host id, unless that generation of it can no longer hold anything. It goes by a read made now. */
    Optional<DiskHost> survivor(long hostId, long ofGeneration) throws LeaseException, InterruptedException {
        if (hostId < 1 || hostId > area.layout().hosts) {
            throw area.invalid("a lease names host id " + hostId + ", for which it has no slot");
        }
        long began = time.nanos();
        Leader slot = area.readLeader((int) hostId - 1);
        DiskHost host = requireNonNull(scans).host((int) hostId, slot, began);
        boolean gone = slot.owner().free()
                || slot.owner().hostId() != hostId
                || slot.owner().generation() > ofGeneration
                || host.state().equals("dead");
        return gone ? Optional.empty() : Optional.of(host);
    }

    private boolean expired() {
        return time.nanos() - renewedAt >= place.expiry().toNanos();
    }

    private Optional<String> faultOf(Leader slot) {
        return slot.faultAsSlot(place.lockspace()).or(() -> {
            if (!slot.owner().is(place.hostId(), generation) || !slot.name().equals(place.nameOnDisk())) {
                return Optional.of("%s has joined with it, in generation %d"
                        .formatted(slot.printableName(), slot.owner().generation()));
            }
            return slot.owner().free() ? Optional.of("its slot is free") : Optional.empty();
        });
    }

    /** Returns our own slot. */
    private Leader scan() throws LeaseException, InterruptedException {
        int hosts = area.layout().hosts;
        long began = time.nanos();
        byte[] bytes = area.readAll();
        long ended = time.nanos();
        Map<Integer, Leader> slots = new TreeMap<>();
        for (int id = 1; id <= hosts; id++) {
            if (Leader.everOwned(bytes, (id - 1) * Leader.BYTES)) {
                slots.put(id, Leader.read(bytes, (id - 1) * Leader.BYTES));
            }
        }
        Scans before = scans;
        scans = before == null ? Scans.first(place, slots, began, ended) : before.after(slots, began, ended);
        return Leader.read(bytes, (place.hostId() - 1) * Leader.BYTES);
    }
}
