package dev.drover.agent.sanlock;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Formats, reads and joins. It has no state, and calls for different areas never wait for each other. */
public final class Sanlock {
    /** For each I/O outside a lockspace, where there is no T to go by. */
    private static final Duration LIMIT = Duration.ofSeconds(10);

    /**
     * A lockspace as it is on disk.
     *
     * @param ioTimeoutSeconds what the first slot has
     * @param takenHostIds those that are not free
     */
    public record LockspaceInfo(Geometry geometry, int ioTimeoutSeconds, List<Integer> takenHostIds) {}

    /**
     * A lease's leader record. Whether its owner still holds it, only a member can judge: see {@link PaxosLease#status}.
     *
     * @param ownerId of the last owner, or 0
     */
    public record LeaseInfo(Geometry geometry, long version, int ownerId, long ownerGeneration, boolean free) {}

    private final Function<LeaseArea, Disk> disks;
    private final Time time;

    /** On real storage, by the real clock. */
    public Sanlock() {
        this(DirectDisk::new, Time.SYSTEM);
    }

    public Sanlock(Function<LeaseArea, Disk> disks, Time time) {
        this.disks = disks;
        this.time = time;
    }

    /**
     * Formats an area of zeros, creating or extending the file. The very same area, never used, is accepted without a write, and an
     * interrupted format of it is finished. Anything else is refused as INVALID.
     *
     * @param sectorBytes by default 512, unless the device needs more
     * @param areaBytes by default 1 MiB with sectors of 512 bytes, and else 8 MiB
     */
    public LockspaceInfo formatLockspace(
            String name, LeaseArea place, @Nullable Integer sectorBytes, @Nullable Long areaBytes, int ioTimeoutSeconds)
            throws LeaseException, InterruptedException {
        try (Disk disk = disks.apply(place)) {
            Disk.Shape shape = disk.shape(LIMIT);
            Layout layout = layout(
                    place,
                    requireNonNullElse(sectorBytes, shape.sectorBytes() > 512 ? 4096 : 512),
                    requireNonNullElse(areaBytes, 0L));
            new Formatter(disk, place, layout, Leader.ofSlot(layout, name, ioTimeoutSeconds), LIMIT).format(shape);
            return new LockspaceInfo(layout.geometry(), ioTimeoutSeconds, List.of());
        }
    }

    /** As {@link #formatLockspace}. */
    public void formatLease(LeaseName name, LeaseArea place, Geometry geometry)
            throws LeaseException, InterruptedException {
        Layout layout = layout(place, geometry.sectorBytes(), geometry.areaBytes());
        try (Disk disk = disks.apply(place)) {
            new Formatter(disk, place, layout, Leader.ofLease(layout, name), LIMIT).format(disk.shape(LIMIT));
        }
    }

    /** Checks every slot. Only reads. */
    public LockspaceInfo inspectLockspace(String name, LeaseArea place) throws LeaseException, InterruptedException {
        try (Area area = Area.ofLockspace(disks.apply(place), place, name, LIMIT)) {
            byte[] bytes = area.readAll();
            List<Integer> taken = new ArrayList<>();
            for (int sector = 0; sector < area.layout().hosts; sector++) {
                if (!area.checked(Leader.read(bytes, sector * Leader.BYTES), sector)
                        .owner()
                        .free()) {
                    taken.add(sector + 1);
                }
            }
            return new LockspaceInfo(
                    area.layout().geometry(), Leader.read(bytes, 0).ioTimeoutOr(10), List.copyOf(taken));
        }
    }

    /** Checks the leader and every ballot. Only reads. */
    public LeaseInfo inspectLease(LeaseName name, LeaseArea place) throws LeaseException, InterruptedException {
        try (Area area = Area.ofLease(disks.apply(place), place, name, LIMIT)) {
            Leader leader = Votes.read(area).leader();
            Owner owner = leader.owner();
            return new LeaseInfo(
                    area.layout().geometry(), leader.version(), (int) owner.hostId(), owner.generation(), owner.free());
        }
    }

    /**
     * Joins in a new generation, which voids the leases of the last one at once. It takes 2Ts, and 8Ts + W more for a slot that was
     * abandoned under another name. It ends with a renewal, so the next is due in 2T. Interrupt it to call it off: it then frees
     * the slot if it had written it.
     *
     * @throws LeaseException HELD if another host renews the slot, or wins it
     */
    public DeltaLease join(HostPlace place) throws LeaseException, InterruptedException {
        Area area = areaOf(place);
        try {
            checkHostId(place, area);
            Joining joining = new Joining(place, area, time);
            Leader ours = joining.take();
            // No lease depends on this generation until the renewal below has succeeded and set the true time.
            DeltaLease member =
                    new DeltaLease(place, area, time, disks, ours.owner().generation(), time.nanos());
            try {
                member.renew();
            } catch (InterruptedException e) {
                joining.withdraw(ours);
                throw e;
            }
            return member;
        } catch (LeaseException | InterruptedException e) {
            area.close();
            throw e;
        }
    }

    /**
     * Goes on with a generation, starting with a renewal. Sound only in the same boot, and once the process that had it is gone.
     *
     * @param renewedAt its last {@link DeltaLease#renewedAt}, or an earlier one
     * @throws LeaseException LOST if that is 8T ago or the slot is no longer ours; any other kind is worth another try
     */
    public DeltaLease resume(HostPlace place, long generation, long renewedAt)
            throws LeaseException, InterruptedException {
        Area area = areaOf(place);
        DeltaLease member = new DeltaLease(place, area, time, disks, generation, renewedAt);
        try {
            member.requireCurrent();
            checkHostId(place, area);
            member.renew();
            return member;
        } catch (LeaseException | InterruptedException e) {
            member.close();
            throw e;
        }
    }

    /** The slot of a generation that was never resumed, good only for {@link DeltaLease#leave}. Does no I/O. */
    public DeltaLease abandoned(HostPlace place, long generation) {
        DeltaLease member = new DeltaLease(place, areaOf(place), time, disks, generation, time.nanos());
        member.close();
        return member;
    }

    private Area areaOf(HostPlace place) {
        return Area.ofLockspace(disks.apply(place.area()), place.area(), place.lockspace(), place.ioTimeout());
    }

    private static void checkHostId(HostPlace place, Area area) throws LeaseException, InterruptedException {
        int most = area.layout().hosts;
        if (place.hostId() < 1 || place.hostId() > most) {
            throw new LeaseException(
                    LeaseException.Kind.INVALID,
                    "Lockspace %s at %s has no host id %d. Give one from 1 to %d."
                            .formatted(place.lockspace(), place.area(), place.hostId(), most));
        }
    }

    private static Layout layout(LeaseArea place, int sectorBytes, long areaBytes) throws LeaseException {
        return Layout.of(sectorBytes, areaBytes)
                .orElseThrow(() -> new LeaseException(
                        LeaseException.Kind.INVALID,
                        "Cannot format %s with sectors of %d bytes in an area of %d. Give 1 MiB; or 2, 4 or 8 MiB with sectors of 4096 bytes."
                                .formatted(place, sectorBytes, areaBytes)));
    }
}
