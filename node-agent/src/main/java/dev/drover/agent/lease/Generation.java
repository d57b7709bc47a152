package dev.drover.agent.lease;

import dev.drover.agent.sanlock.DeltaLease;
import dev.drover.agent.sanlock.Grant;
import dev.drover.agent.sanlock.HostPlace;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.sanlock.PaxosLease;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.lockspace.Holding;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One join of a lockspace, and the leases that this host's workloads hold through it. Once it is over, it is so for good. */
final class Generation {
    /**
     * @param orderly it was left, and did not fail
     * @param killAt when its holders' grace ends, in milliseconds since boot
     */
    record End(String why, boolean orderly, long killAt) {}

    /** The disk has one voice for a host, so its holders of one lease take turns, and the last to go releases it. */
    private static final class Turn {
        @Nullable
        Grant grant;

        /** A try or a release may have left something on disk. */
        boolean unsettled;
    }

    private record Share(String lease, String key) {}

    final HostPlace place;
    final long number;

    private final Runnable changed;
    private final Map<String, Turn> turns = new ConcurrentHashMap<>();
    private final Map<Share, Holding> holdings = new LinkedHashMap<>();
    private volatile @Nullable DeltaLease slot;
    private long deadline;
    private @Nullable String lastFailure;
    private @Nullable End end;

    /** @param changed is told when the holdings have */
    Generation(HostPlace place, long number, long deadline, Runnable changed) {
        this.place = place;
        this.number = number;
        this.deadline = deadline;
        this.changed = changed;
    }

    /** Absent until one that an earlier agent joined has been resumed. */
    @Nullable
    DeltaLease slot() {
        return slot;
    }

    void occupy(DeltaLease ours) {
        slot = ours;
    }

    synchronized long deadline() {
        return deadline;
    }

    /** Takes a deadline that the fence has accepted. */
    synchronized void extend(long accepted) {
        if (end() == null) {
            deadline = accepted;
            lastFailure = null;
        }
    }

    /** Returns whether that is news. */
    synchronized boolean renewalFailed(String why) {
        boolean news = !why.equals(lastFailure);
        lastFailure = why;
        return news;
    }

    /** Goes by the clock, so a thread that wakes late sees the end before any timer has run. */
    synchronized @Nullable End end() {
        if (end == null && BootTime.millis() >= deadline) {
            String why = "lockspace " + place.lockspace() + " was not renewed for "
                    + place.expiry().toSeconds() + " s";
            end = new End(
                    lastFailure == null ? why + ", as its agent was frozen or away" : why + ": " + lastFailure,
                    false,
                    deadline + place.watchdogSeconds() * 2000L / 3);
        }
        return end;
    }

    /** Ends it with no grace for its holders. */
    synchronized void cut(String why, boolean orderly) {
        end = end == null ? new End(why, orderly, 0) : new End(end.why(), end.orderly(), 0);
    }

    /** Returns false, and changes nothing, while a lease is held. */
    synchronized boolean leaveIfUnused() {
        if (holdings.isEmpty()) {
            cut("its host left lockspace " + place.lockspace(), true);
        }
        return holdings.isEmpty();
    }

    synchronized List<Holding> holdings() {
        return List.copyOf(holdings.values());
    }

    /** Takes over what an earlier agent had, or may have had. */
    void inherit(LeaseStore.Claim claim, LeaseStore.Part part) {
        Turn turn = turn(part.use());
        synchronized (turn) {
            if (claim.held()) {
                turn.grant = new Grant(part.version(), part.use().shared());
                synchronized (this) {
                    holdings.put(
                            new Share(part.use().lease(), claim.key()),
                            new Holding(
                                    part.use().lease(),
                                    part.use().shared(),
                                    claim.attempt().workload(),
                                    part.version()));
                }
            } else {
                turn.unsettled = true;
            }
        }
    }

    long version(LeaseUse use) throws LeaseException, InterruptedException {
        return onDisk(use).status().version();
    }

    /** Returns the lease's version. Whatever it throws, a {@link #release} is owed. */
    long acquire(String key, Workload workload, LeaseUse use, OptionalLong demanded)
            throws LeaseException, InterruptedException {
        Turn turn = turn(use);
        Grant grant;
        synchronized (turn) {
            grant = turn.grant;
            if (grant == null) {
                PaxosLease lease = onDisk(use);
                try {
                    grant = lease.acquire(use.shared(), demanded);
                } finally {
                    turn.unsettled |= lease.owesRelease();
                }
                turn.grant = grant;
            } else if (!grant.shared() || !use.shared()) {
                throw new LeaseException(
                        LeaseException.Kind.HELD,
                        "Lease " + use.lease() + " is held by "
                                + others(use, key).map(Workload::toString).collect(Collectors.joining(", "))
                                + " on this host.");
            }
            synchronized (this) {
                End over = end();
                if (over != null) {
                    throw new LeaseException(LeaseException.Kind.LOST, over.why());
                }
                holdings.put(
                        new Share(use.lease(), key), new Holding(use.lease(), use.shared(), workload, grant.version()));
            }
        }
        changed.run();
        return grant.version();
    }

    /** Safe to repeat. An area that is no longer a lease needs no release. */
    void release(String key, LeaseUse use) throws LeaseException, InterruptedException {
        Turn turn = turn(use);
        boolean wasHeld;
        synchronized (turn) {
            if ((turn.grant == null || others(use, key).findAny().isEmpty())
                    && (turn.grant != null || turn.unsettled)
                    && end() == null) {
                turn.grant = null;
                turn.unsettled = true;
                try {
                    onDisk(use).release();
                } catch (LeaseException e) {
                    if (e.kind() != LeaseException.Kind.INVALID) {
                        throw e;
                    }
                }
                turn.unsettled = false;
            }
            synchronized (this) {
                wasHeld = holdings.remove(new Share(use.lease(), key)) != null;
            }
        }
        if (wasHeld) {
            changed.run();
        }
    }

    private Turn turn(LeaseUse use) {
        return turns.computeIfAbsent(use.lease(), name -> new Turn());
    }

    private synchronized Stream<Workload> others(LeaseUse use, String key) {
        return holdings.entrySet().stream()
                .filter(held -> held.getKey().lease().equals(use.lease())
                        && !held.getKey().key().equals(key))
                .map(held -> held.getValue().workload())
                .toList()
                .stream();
    }

    private PaxosLease onDisk(LeaseUse use) throws LeaseException {
        DeltaLease ours = slot;
        if (ours == null) {
            throw new LeaseException(
                    LeaseException.Kind.IO, "This host is still taking up lockspace " + place.lockspace() + ".");
        }
        if (use.area() == null) {
            throw new LeaseException(
                    LeaseException.Kind.INVALID, "The server did not say where lease " + use.lease() + " is.");
        }
        return ours.lease(use.name().name(), use.area());
    }
}
