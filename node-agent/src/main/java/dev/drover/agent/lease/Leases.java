package dev.drover.agent.lease;

import dev.drover.agent.sanlock.DirectDisk;
import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.sanlock.Sanlock;
import dev.drover.agent.work.Lanes;
import dev.drover.agent.work.Lockspaces;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import dev.drover.protocol.api.lockspace.LeaseUse;
import dev.drover.protocol.api.lockspace.MembershipState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This host's lockspaces, and the leases that its workloads hold in them. It needs nothing of the control plane but orders. */
public final class Leases implements Lockspaces, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Leases.class);

    /** Only storage that hangs takes so long. */
    private static final Duration EXIT_PATIENCE = Duration.ofSeconds(3);

    /** No lease can be had in that lockspace, {@code forNow} if a join is under way. */
    static final class NotJoined extends Exception {
        private static final long serialVersionUID = 1;
        private final boolean forNow;

        NotJoined(String words, boolean forNow) {
            super(words);
            this.forNow = forNow;
        }

        boolean forNow() {
            return forNow;
        }
    }

    private final LeaseServices services;
    private final Map<String, Member> members = new ConcurrentHashMap<>();
    private final Map<String, HeldLeases> heldLeases = new ConcurrentHashMap<>();
    private volatile boolean closed;

    private Leases(LeaseServices services) {
        this.services = services;
    }

    /**
     * Takes up what an earlier agent left, and begins at once to renew and to join again.
     *
     * @param leaving the agent is only to end its work
     */
    public static Leases open(Path directory, LeaseSettings settings, boolean leaving, Consumer<LockspaceNews> sink)
            throws IOException {
        return open(directory, settings, leaving, sink, new Sanlock(DirectDisk::new, new BootTime()));
    }

    static Leases open(
            Path directory, LeaseSettings settings, boolean leaving, Consumer<LockspaceNews> sink, Sanlock sanlock)
            throws IOException {
        LeaseStore store = new LeaseStore(directory);
        Leases leases = new Leases(new LeaseServices(
                settings,
                sanlock,
                new Fence(settings, store.directory()),
                store,
                new Lanes("lease"),
                Threads.serial("lease-timer"),
                sink,
                leaving));
        leases.recover();
        return leases;
    }

    private void recover() throws IOException {
        List<LeaseStore.Joined> joined = services.store().joined();
        List<LeaseStore.Claim> claims = services.store().claims();
        services.store().wantedMemberships().forEach(this::member);
        for (LeaseStore.Joined old : joined) {
            Map<String, Holder> holders = new LinkedHashMap<>();
            claimsIn(old, claims)
                    .forEach(claim ->
                            Optional.ofNullable(claim.holder()).ifPresent(holder -> holders.put(claim.key(), holder)));
            services.fence()
                    .recall(old.join().lockspace(), old.generation(), old.join().watchdogSeconds(), holders);
        }

        Map<String, Generation> generations = new HashMap<>();
        for (LeaseStore.Joined old : joined) {
            String name = old.join().lockspace();
            Member member = member(
                    new LeaseStore.Wanted(LeaseStore.VERSION, name, old.join().serial(), old.join()));
            generations.put(
                    name,
                    member.inherit(
                            old,
                            services.fence().renew(name, old.generation(), 0),
                            claimsIn(old, claims).anyMatch(LeaseStore.Claim::held)));
        }
        for (LeaseStore.Claim claim : claims) {
            List<LeaseRecords.LeaseClaim> records = new ArrayList<>();
            for (LeaseStore.Part part : claim.parts()) {
                Generation generation = Optional.ofNullable(
                                generations.get(part.use().name().lockspace()))
                        .filter(found -> found.number == part.generation())
                        .orElse(null);
                if (generation != null) {
                    generation.inherit(claim, part);
                }
                records.add(new LeaseRecords.LeaseClaim(part.use(), generation, part.version()));
            }
            HeldLeases workloadLeases = new HeldLeases(claim.key(), claim.attempt(), services, this);
            workloadLeases.inherit(claim, records);
            heldLeases.put(claim.key(), workloadLeases);
        }
        members.values().forEach(Member::begin);
    }

    private static Stream<LeaseStore.Claim> claimsIn(LeaseStore.Joined old, List<LeaseStore.Claim> claims) {
        return claims.stream()
                .filter(claim -> claim.parts().stream()
                        .anyMatch(part -> part.generation() == old.generation()
                                && part.use()
                                        .name()
                                        .lockspace()
                                        .equals(old.join().lockspace())));
    }

    private Member member(LeaseStore.Wanted ifNew) {
        return members.computeIfAbsent(ifNew.lockspace(), name -> new Member(services, ifNew, this::nudgeAll));
    }

    @Override
    public void obey(LockspaceOrder order) {
        // It names files, and is a word of the fence's lines.
        String name = LeaseName.part("The lockspace's name", order.lockspace());
        LeaseStore.Wanted none = new LeaseStore.Wanted(LeaseStore.VERSION, name, 0, null);
        if (order instanceof LockspaceOrder.Join join) {
            // Throws for terms that no lockspace can have.
            LeaseStore.place(join, services.settings().hostName());
            member(none).obey(join);
        } else if (order instanceof LockspaceOrder.Leave leave) {
            member(none).obey(leave);
        } else if (order instanceof LockspaceOrder.Prepare prepare) {
            prepare(prepare.spec().area(), () -> Preparer.prepare(services.sanlock(), prepare));
        } else if (order instanceof LockspaceOrder.PrepareLease prepare) {
            prepare(prepare.area(), () -> Preparer.prepare(services.sanlock(), prepare));
        }
    }

    private interface Preparation {
        LockspaceNews.Prepared run() throws InterruptedException;
    }

    private void prepare(LeaseArea area, Preparation work) {
        services.lanes().run(area, () -> {
            try {
                services.sink().accept(work.run());
            } catch (InterruptedException e) {
                LOG.debug("Preparing {} is left to the next agent", area);
            }
        });
    }

    @Override
    public void announce() {
        members.values().forEach(Member::announce);
    }

    /**
     * Begins to acquire, or goes on with what an earlier agent had under this key.
     *
     * @param key safe as a file's name, and unique on this host
     * @param versions those that some of the leases must still have
     * @param wake is called, on any thread, when there is something new to see
     */
    public HeldLeases take(
            String key, Attempt attempt, List<LeaseUse> uses, Map<String, Long> versions, Runnable wake) {
        HeldLeases workloadLeases = inherit(key, wake).orElseGet(() -> {
            HeldLeases fresh = new HeldLeases(key, attempt, services, this);
            fresh.claim(wake);
            heldLeases.put(key, fresh);
            return fresh;
        });
        workloadLeases.acquire(uses, versions);
        return workloadLeases;
    }

    /** What an earlier agent of this boot had under this key. It acquires nothing. */
    public Optional<HeldLeases> inherit(String key, Runnable wake) {
        return Optional.ofNullable(heldLeases.get(key)).filter(workloadLeases -> workloadLeases.claim(wake));
    }

    /** Call it once the runners have taken up their work: nothing wants the rest of what an earlier agent held. */
    public void releaseUnclaimed() {
        heldLeases.values().stream()
                .filter(workloadLeases -> workloadLeases.claim(() -> {}))
                .forEach(HeldLeases::release);
    }

    /** Reads the present version of each exclusive one, for {@link #take} to demand. */
    public Map<String, Long> versions(List<LeaseUse> uses) throws IOException, InterruptedException {
        Map<String, Long> versions = new TreeMap<>();
        try {
            for (LeaseUse use : uses) {
                Generation generation = generationOf(use);
                if (!use.shared()) {
                    versions.put(use.lease(), generation.version(use));
                }
            }
        } catch (NotJoined | LeaseException e) {
            throw new IOException(e.getMessage(), e);
        }
        return versions;
    }

    Generation generationOf(LeaseUse use) throws NotJoined {
        String name = use.name().lockspace();
        Member member = members.get(name);
        LockspaceNews.Standing standing = member == null ? null : member.standing();
        Generation generation = member == null ? null : member.joined();
        if (generation != null) {
            return generation;
        }
        if (closed
                || (standing != null
                        && (standing.state() == MembershipState.JOINING
                                || standing.state() == MembershipState.JOINED))) {
            throw new NotJoined("This host is still joining lockspace " + name + ".", true);
        }
        throw new NotJoined(
                standing == null || standing.reason() == null
                        ? "its host is not in lockspace " + name
                        : standing.reason(),
                false);
    }

    /** Names a workload of this host that waits for one of these exclusive leases. */
    public Optional<String> waiterFor(List<LeaseUse> uses) {
        return uses.stream()
                .filter(use -> !use.shared())
                .flatMap(use -> heldLeases.values().stream()
                        .filter(workloadLeases -> workloadLeases.waitsFor(use.lease()))
                        .map(workloadLeases ->
                                workloadLeases.workload() + " waits on this host for lease " + use.lease()))
                .findFirst();
    }

    /** @param handedOver they are meant for a migration's target, which a waiter that was woken here would beat */
    void released(String key, HeldLeases workloadLeases, boolean handedOver) {
        heldLeases.remove(key, workloadLeases);
        if (!handedOver) {
            nudgeAll();
        }
    }

    private void nudgeAll() {
        heldLeases.values().forEach(HeldLeases::nudge);
    }

    /** Leaves every unused lockspace, all at once. The others, and their holders, stay under the fence for the next agent. */
    @Override
    public void close() {
        closed = true;
        services.lanes().close();
        long deadline = System.nanoTime() + EXIT_PATIENCE.toNanos();
        List<Thread> threads = members.values().stream()
                .flatMap(member -> member.exit().stream())
                .toList();
        try {
            for (Thread thread : threads) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        services.fence().close();
        threads.forEach(Thread::interrupt);
        services.timer().shutdownNow();
    }
}
