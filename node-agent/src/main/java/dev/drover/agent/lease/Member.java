package dev.drover.agent.lease;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.sanlock.DeltaLease;
import dev.drover.agent.sanlock.HostPlace;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.MembershipState;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This host in one lockspace. An order only changes what is wanted, and never waits. A thread of the lockspace's own does the
 * rest in turn: it joins, renews, sees the holders out, and leaves.
 */
final class Member {
    private static final Logger LOG = LoggerFactory.getLogger(Member.class);
    private static final long FIRST_PAUSE_MILLIS = 1000;

    /** Long enough for a burst of leaves to reach the storage before their records compete for it. */
    private static final long SAVE_LEAVE_MILLIS = 250;

    private final String name;
    private final LeaseServices services;
    private final FenceRegistration registration;
    private final Runnable stateChanged;

    private LeaseStore.Wanted wanted;
    private @Nullable Generation generation;
    private @Nullable Renewals renewals;
    private @Nullable String failure;
    private LockspaceNews.Standing said;
    private @Nullable Thread thread;
    private boolean joining;
    private boolean exiting;

    /** A leave has just been asked for. Most are over at once, and news of each step would keep the server from ordering the rest. */
    private boolean hushed;

    /** When the next renewal, or the next try to join, is due, in milliseconds since boot. */
    private long due;

    private long pause = FIRST_PAUSE_MILLIS;

    Member(LeaseServices services, LeaseStore.Wanted wanted, Runnable stateChanged) {
        this.services = services;
        this.wanted = wanted;
        this.stateChanged = stateChanged;
        name = wanted.lockspace();
        registration = new FenceRegistration(name, services);
        said = new LockspaceNews.Standing(name, wanted.serial(), MembershipState.LEFT, 0, null, false, List.of());
    }

    /** Takes up a generation that an earlier agent left, on the fence's word. */
    synchronized Generation inherit(LeaseStore.Joined joined, Fence.Ruling ruling, boolean inUse) {
        Generation old = install(joined.place(), joined.generation(), ruling);
        if (!ruling.live() && inUse) {
            failure = requireNonNull(old.end()).why();
        }
        return old;
    }

    private Generation install(HostPlace place, long number, Fence.Ruling ruling) {
        Generation fresh = new Generation(place, number, ruling.deadline(), this::publish);
        generation = fresh;
        renewals = new Renewals(services, fresh, ruling.armed());
        if (wanted.join() == null) {
            fresh.cut("its host left lockspace " + name, true);
        }
        watch(fresh);
        return fresh;
    }

    synchronized LockspaceNews.Standing standing() {
        publish();
        return said;
    }

    /** Absent unless leases can be held through it. */
    synchronized @Nullable Generation joined() {
        return generation != null && generation.end() == null ? generation : null;
    }

    synchronized void announce() {
        publish();
        tell();
        if (renewals != null && joined() != null) {
            renewals.sendScan();
        }
    }

    synchronized void obey(LockspaceOrder.Join order) {
        if (order.serial() > wanted.serial() && !exiting) {
            wanted = new LeaseStore.Wanted(LeaseStore.VERSION, name, order.serial(), order);
            if (generation != null && !generation.place.equals(LeaseStore.place(order, generation.place.hostName()))) {
                generation.leaveIfUnused();
            }
            failure = null;
            pause = FIRST_PAUSE_MILLIS;
            due = generation == null ? 0 : due;
            saveWanted();
        }
        answer();
    }

    synchronized void obey(LockspaceOrder.Leave order) {
        if (order.serial() > wanted.serial() && !exiting) {
            boolean refused =
                    generation != null && generation.end() == null && !order.force() && !generation.leaveIfUnused();
            wanted = new LeaseStore.Wanted(LeaseStore.VERSION, name, order.serial(), refused ? wanted.join() : null);
            if (generation != null && order.force()) {
                generation.cut("its host was made to leave lockspace " + name, true);
            }
            interruptJoin();
            hushed = true;
            services.later(SAVE_LEAVE_MILLIS, this::followUpLeave);
        }
        answer();
    }

    private synchronized void followUpLeave() {
        hushed = false;
        if (said.state() == MembershipState.LEAVING) {
            tell();
        }
        saveWanted();
    }

    private void tell() {
        if (!hushed || said.state() != MembershipState.LEAVING) {
            services.sink().accept(said);
        }
    }

    private void answer() {
        begin();
        if (!publish()) {
            tell();
        }
    }

    synchronized void begin() {
        if (thread == null && !exiting && (generation != null || mayJoin())) {
            thread = Threads.start("lockspace-" + name, this::run);
        }
        notifyAll();
    }

    /** Leaves if it is unused. Else it renews once more, which gives the next agent all of 8T. Returns the thread that does so. */
    synchronized Optional<Thread> exit() {
        exiting = true;
        if (generation != null) {
            generation.leaveIfUnused();
        }
        interruptJoin();
        notifyAll();
        return Optional.ofNullable(thread);
    }

    private void interruptJoin() {
        if (joining) {
            joining = false;
            requireNonNull(thread).interrupt();
        }
    }

    private boolean mayJoin() {
        return wanted.join() != null && !exiting && !services.leaving();
    }

    private void saveWanted() {
        services.lanes().run("lockspace " + name, () -> {
            LeaseStore.Wanted latest;
            synchronized (this) {
                latest = wanted;
            }
            try {
                services.store().save(latest);
            } catch (IOException e) {
                LOG.warn("Cannot record what is wanted of lockspace {}: {}", name, e.toString());
            }
        });
    }

    /** Sends its standing if that has changed, and returns whether it had. */
    private synchronized boolean publish() {
        Generation.End end = generation == null ? null : generation.end();
        if (end != null && !end.orderly() && said.state() == MembershipState.JOINED) {
            failure = end.why();
        }
        String why = failure;
        MembershipState state = generation != null && end == null
                ? MembershipState.JOINED
                : mayJoin()
                        ? (why == null ? MembershipState.JOINING : MembershipState.FAILED)
                        : thread != null || generation != null ? MembershipState.LEAVING : MembershipState.LEFT;
        LockspaceNews.Standing before = said;
        said = new LockspaceNews.Standing(
                name,
                wanted.serial(),
                state,
                generation == null ? before.generation() : generation.number,
                state == MembershipState.FAILED ? why : null,
                renewals != null && renewals.armed(),
                generation == null ? List.of() : generation.holdings());
        if (said.equals(before)) {
            return false;
        }
        tell();
        if (state != before.state()) {
            if (state == MembershipState.FAILED) {
                LOG.warn("Lockspace {} has failed: {}", name, why);
            }
            services.later(0, stateChanged);
            notifyAll();
        }
        return true;
    }

    /** Tells of a generation whose renewals hang, which the thread cannot. */
    private void watch(Generation watched) {
        services.later(watched.place.ioTimeout().toMillis() / 2, () -> {
            synchronized (this) {
                if (watched.equals(generation) && !exiting) {
                    publish();
                    requireNonNull(renewals).sendScanIfOverdue();
                    watch(watched);
                }
            }
        });
    }

    private void run() {
        try {
            while (step()) {
                publish();
            }
        } catch (InterruptedException e) {
            LOG.debug("Lockspace {} is left to the next agent", name);
        }
    }

    /** Returns whether there is more to do. */
    private boolean step() throws InterruptedException {
        Generation current;
        Renewals renewing;
        LockspaceOrder.Join order;
        boolean last;
        synchronized (this) {
            while (!exiting && (generation == null ? mayJoin() : generation.end() == null) && BootTime.millis() < due) {
                wait(Math.max(1, due - BootTime.millis()));
            }
            current = generation;
            renewing = renewals;
            order = mayJoin() ? wanted.join() : null;
            last = exiting;
            joining = current == null && order != null;
        }
        if (current == null) {
            return order != null ? join(order) : rest();
        }
        if (current.end() != null) {
            publish();
            registration.retire(current);
            synchronized (this) {
                generation = null;
                due = 0;
            }
            return true;
        }
        long next = requireNonNull(renewing).renew();
        synchronized (this) {
            due = next;
        }
        return !last || current.end() != null;
    }

    private boolean join(LockspaceOrder.Join order) {
        HostPlace place = LeaseStore.place(order, services.settings().hostName());
        try {
            DeltaLease slot;
            try {
                slot = services.sanlock().join(place);
            } finally {
                synchronized (this) {
                    joining = false;
                    Thread.interrupted();
                }
            }
            admit(slot, registration.secure(order, slot));
        } catch (InterruptedException e) {
            LOG.debug("The join of {} was called off", name);
        } catch (LeaseException e) {
            joinFailed(order, e.getMessage());
        } catch (IOException e) {

            joinFailed(order, "This host cannot guard lockspace " + name + ": " + e.getMessage() + ".");
        }
        return true;
    }

    private synchronized void admit(DeltaLease slot, Fence.Ruling ruling) {
        Generation fresh = install(slot.place(), slot.generation(), ruling);
        fresh.occupy(slot);
        if (exiting) {
            fresh.leaveIfUnused();
        }
        failure = null;
        pause = FIRST_PAUSE_MILLIS;
        due = requireNonNull(renewals).due();
        announce();
        LOG.info(
                "Joined lockspace {} as host id {} in generation {}",
                name,
                slot.place().hostId(),
                slot.generation());
    }

    private synchronized void joinFailed(LockspaceOrder.Join order, String why) {
        if (order.serial() == wanted.serial()) {
            failure = why;
            due = BootTime.millis() + pause;
            pause = Math.min(2 * pause, 4000L * order.ioTimeoutSeconds());
        }
    }

    /** Ends the thread, unless a join has been asked for meanwhile. */
    private boolean rest() {
        registration.freeAbandoned();
        boolean left;
        synchronized (this) {
            left = wanted.join() == null;
        }
        if (left) {
            // Enough to keep the next agent out. The record that outlasts a power cut follows.
            try {
                services.store().dropWanted(name);
            } catch (IOException e) {
                LOG.warn("Cannot record the leave of lockspace {}: {}", name, e.toString());
            }
            services.later(SAVE_LEAVE_MILLIS, this::saveWanted);
        }
        synchronized (this) {
            if (mayJoin()) {
                return true;
            }
            thread = null;
            renewals = null;
            publish();
            return false;
        }
    }
}
