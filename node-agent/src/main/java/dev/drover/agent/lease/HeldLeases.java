package dev.drover.agent.lease;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The leases of one attempt, or of one operation: all of them or none. They are acquired and released in a lane of their own, so
 * a caller waits only for the fence, or where it asks to.
 */
public final class HeldLeases {
    /** How the reason for a fenced workload's end begins. */
    public static final String FENCED = "lost: fenced: ";

    private static final Logger LOG = LoggerFactory.getLogger(HeldLeases.class);
    private static final long RETRY_MILLIS = 500;

    /** A migrating guest stands still while its target waits. */
    private static final long HANDOVER_RETRY_MILLIS = 50;

    private static final long WAITING_NEWS_MILLIS = 2000;

    public enum State {
        WAITING,
        HELD,
        /** They cannot be had here. */
        REFUSED,
        /** They were held, and a lockspace has failed or been left. */
        LOST
    }

    private final String key;
    private final Attempt attempt;
    private final LeaseServices services;
    private final Leases leases;
    private final LeaseRecords records;
    private final CountDownLatch released = new CountDownLatch(1);

    private volatile Runnable wake = () -> {};

    private State state = State.WAITING;
    private State told = State.WAITING;
    private @Nullable String trouble;
    private boolean hostsFault;
    private @Nullable Holder holder;

    private boolean claimed;
    private boolean acquiring;
    private boolean releasing;
    private volatile boolean handedOver;
    private List<LeaseUse> wanted = List.of();

    private long newsSentAt;

    HeldLeases(String key, Attempt attempt, LeaseServices services, Leases leases) {
        this.key = key;
        this.attempt = attempt;
        this.services = services;
        this.leases = leases;
        records = new LeaseRecords(key, attempt, services, leases);
    }

    synchronized void inherit(LeaseStore.Claim claim, List<LeaseRecords.LeaseClaim> found) {
        records.inherit(found, claim.demanded());
        holder = claim.holder();

        state = claim.held() ? State.HELD : State.WAITING;
    }

    /** Gives it its one owner. Returns false if it has had one. */
    synchronized boolean claim(Runnable owner) {
        if (claimed) {
            return false;
        }
        claimed = true;
        wake = owner;
        return true;
    }

    /** Begins to acquire, unless it has begun or they are held. */
    public synchronized void acquire(List<LeaseUse> uses, Map<String, Long> versions) {
        if (state == State.WAITING && !acquiring && !releasing && !services.leaving()) {
            acquiring = true;
            records.demand(versions);
            // Two that want the same leases then meet at the first, and neither keeps the other from its last.
            List<LeaseUse> ordered =
                    uses.stream().sorted(Comparator.comparing(LeaseUse::lease)).toList();
            wanted = ordered;
            inLane(() -> keepTrying(ordered));
        }
    }

    public synchronized State state() {
        if (state == State.HELD && !releasing) {
            records.end().ifPresent(end -> {
                state = State.LOST;
                trouble = end.why();
            });
        }
        return state;
    }

    /** Why it waits, was refused or is lost. It is absent while it is held, and until the first try has failed. */
    public synchronized @Nullable String trouble() {
        return state() == State.HELD ? null : trouble;
    }

    /** For one that never ran: what anyone may read of the trouble, if another host might do better. */
    public synchronized @Nullable String hostFault() {
        return hostsFault || state() == State.LOST ? "it is not in a lockspace that its work needs" : null;
    }

    /** What is left until the holders of one that is lost must be killed. */
    public Duration graceLeft() {
        return Duration.ofMillis(
                Math.max(0, records.end().map(Generation.End::killAt).orElse(0L) - BootTime.millis()));
    }

    /**
     * Tells the fence whom to end, in place of whoever it was told before. Only after true may they be let run. After false the
     * owner is woken, to try again or to find that the leases are lost.
     */
    public synchronized boolean guard(Holder processes) {
        if (state() != State.HELD || releasing) {
            return false;
        }
        try {
            if (!processes.equals(holder)) {
                records.save(true, processes);
                holder = processes;
            }
            for (Generation generation : records.generations()) {
                if (!services.fence()
                                .guard(generation.place.lockspace(), generation.number, key, processes)
                                .live()
                        && generation.end() == null) {
                    generation.cut("the fence has given up lockspace " + generation.place.lockspace(), false);
                }
            }
            if (state() == State.HELD) {
                return true;
            }
        } catch (IOException e) {
            LOG.warn("Cannot put {} under the fence: {}", attempt.workload(), e.getMessage());
        }
        services.later(RETRY_MILLIS, () -> wake.run());
        return false;
    }

    /** The same, but those that it was told of before stay, as long as they live. */
    public synchronized boolean guardAlso(List<ProcessStat.Id> processes) {
        return guard(requireNonNullElse(holder, Holder.of(List.of())).plus(processes));
    }

    /** Ends any wait, kills whatever is left under the fence, and then releases. Returns whether that is done; its owner is woken then. */
    public synchronized boolean release() {
        if (!releasing) {
            state();
            releasing = true;
            notifyAll();
            inLane(this::letGo);
        }
        return released.getCount() == 0;
    }

    /** The same, but it waits for a while. */
    public boolean release(Duration patience) throws InterruptedException {
        return release() || released.await(patience.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** The same, for a migration's target: no waiter on this host is woken. */
    public boolean handOver(Duration patience) throws InterruptedException {
        handedOver = true;
        return release(patience);
    }

    synchronized boolean waitsFor(String lease) {
        return isWanted() && wanted.stream().anyMatch(use -> use.lease().equals(lease));
    }

    Workload workload() {
        return attempt.workload();
    }

    /** Something that it may be waiting for has changed. */
    void nudge() {
        synchronized (this) {
            notifyAll();
            if (state() == told) {
                return;
            }
            told = state;
        }
        wake.run();
    }

    private interface Work {
        void run() throws InterruptedException;
    }

    private void inLane(Work work) {
        services.lanes().run(key, () -> {
            try {
                work.run();
            } catch (InterruptedException e) {
                LOG.debug("The leases of {} are left to the next agent", key);
            }
        });
    }

    private void keepTrying(List<LeaseUse> uses) throws InterruptedException {
        records.drop();
        while (isWanted()) {
            try {
                records.tryOnce(uses);
                settle(State.HELD, null, false);
                return;
            } catch (Leases.NotJoined e) {
                if (e.forNow()) {
                    await(e.getMessage());
                } else {
                    settle(State.REFUSED, e.getMessage(), true);
                }
            } catch (IOException e) {
                records.drop();
                settle(State.REFUSED, "cannot record its leases: " + e.getMessage(), true);
            } catch (LeaseException e) {
                records.drop();
                if (e.kind() == LeaseException.Kind.INVALID || e.kind() == LeaseException.Kind.VERSION) {
                    settle(State.REFUSED, e.getMessage(), false);
                } else {
                    await(e.getMessage());
                }
            }
        }
    }

    private synchronized boolean isWanted() {
        return state == State.WAITING && !releasing;
    }

    private void settle(State outcome, @Nullable String why, boolean ofHost) {
        synchronized (this) {
            state = outcome;
            trouble = why;
            hostsFault = ofHost;
        }
        nudge();
    }

    /** Nothing tells of a release on another host, so it looks again, at times that drift apart from any rival's. */
    private void await(@Nullable String why) throws InterruptedException {
        boolean news;
        synchronized (this) {
            news = !Objects.equals(why, trouble);
            trouble = why;
        }
        if (news || BootTime.millis() - newsSentAt >= WAITING_NEWS_MILLIS) {
            newsSentAt = BootTime.millis();
            services.sink().accept(new LockspaceNews.Waiting(attempt, String.valueOf(why)));
        }
        if (news) {
            wake.run();
        }
        pause(records.areHandedOver() ? HANDOVER_RETRY_MILLIS : RETRY_MILLIS);
    }

    @SuppressWarnings("WaitNotInLoop") // To wake early is only to try early.
    private synchronized void pause(long millis) throws InterruptedException {
        if (!releasing) {
            wait(millis + ThreadLocalRandom.current().nextLong(millis));
        }
    }

    private void letGo() throws InterruptedException {
        records.letGo();
        released.countDown();
        leases.released(key, this, handedOver);
        wake.run();
    }
}
