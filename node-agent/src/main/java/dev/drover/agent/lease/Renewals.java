package dev.drover.agent.lease;

import dev.drover.agent.sanlock.DeltaLease;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.protocol.agent.LockspaceNews;
import java.io.IOException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Renews one generation, and moves the fence's deadline after each renewal. It writes no local file, which could be slow. */
final class Renewals {
    private static final Logger LOG = LoggerFactory.getLogger(Renewals.class);
    private static final long RETRY_MILLIS = 500;

    private final LeaseServices services;
    private final Generation generation;
    private final long period;
    private volatile boolean armed;
    private volatile long busySince;
    private volatile double ioMillis;
    private volatile long scanSentAt;

    Renewals(LeaseServices services, Generation generation, boolean armed) {
        this.services = services;
        this.generation = generation;
        this.armed = armed;
        period = 2 * generation.place.ioTimeout().toMillis();
        scanSentAt = BootTime.millis();
    }

    static long deadlineOf(DeltaLease slot) {
        return slot.renewedAt() / 1_000_000 + slot.place().expiry().toMillis();
    }

    boolean armed() {
        return armed;
    }

    /** Returns when the next is due, in milliseconds since boot. */
    long renew() throws InterruptedException {
        String lockspace = generation.place.lockspace();
        try {
            DeltaLease slot = write();
            Fence.Ruling ruling = services.fence().renew(lockspace, generation.number, deadlineOf(slot));
            if (!ruling.live()) {
                fail("the fence has given up lockspace " + lockspace);
                return 0;
            }
            if (armed && !ruling.armed()) {
                LOG.warn("The watchdog no longer guards lockspace {}: {}", lockspace, ruling.watchdog());
            }
            armed = ruling.armed();
            generation.extend(ruling.deadline());
            sendScan();
            return due();
        } catch (LeaseException | IOException e) {
            String why = String.valueOf(e.getMessage());
            if (e instanceof LeaseException refusal && refusal.kind() == LeaseException.Kind.LOST) {
                fail(why);
            } else if (generation.renewalFailed(why)) {
                LOG.warn("Cannot renew lockspace {}: {}", lockspace, why);
            }
            return BootTime.millis() + RETRY_MILLIS;
        }
    }

    long due() {
        return renewedAt() + period;
    }

    private long renewedAt() {
        return generation.deadline() - generation.place.expiry().toMillis();
    }

    /** Before the deadline that means that another has the slot, so the leases are void already. */
    private void fail(String why) {
        if (generation.end() == null) {
            generation.cut(why, false);
        }
    }

    private DeltaLease write() throws LeaseException, InterruptedException {
        long began = System.nanoTime();
        busySince = began;
        try {
            DeltaLease slot = generation.slot();
            if (slot == null) {
                slot = services.sanlock().resume(generation.place, generation.number, renewedAt() * 1_000_000);
                generation.occupy(slot);
            } else {
                slot.renew();
            }
            return slot;
        } finally {
            ioMillis = (System.nanoTime() - began) / 1e6;
            busySince = 0;
        }
    }

    /** Called from a timer, since a renewal that hangs can say nothing. */
    void sendScanIfOverdue() {
        long now = BootTime.millis();
        if (now - scanSentAt >= period && now - due() > RETRY_MILLIS) {
            sendScan();
        }
    }

    void sendScan() {
        DeltaLease slot = generation.slot();
        long since = busySince;
        long now = BootTime.millis();
        scanSentAt = now;
        services.sink()
                .accept(new LockspaceNews.Scan(
                        generation.place.lockspace(),
                        since == 0 ? ioMillis : Math.max(ioMillis, (System.nanoTime() - since) / 1e6),
                        now - renewedAt(),
                        slot == null ? List.of() : slot.hosts()));
    }
}
