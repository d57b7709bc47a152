package dev.drover.it.sanlock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.sanlock.PaxosLease;
import dev.drover.it.rig.SanlockDaemon;
import dev.drover.it.rig.Site;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Hosts take one lease by turns, as fast as they can, and every hold is checked against the others. */
final class Contention {
    /** Far longer than a ballot, which would otherwise keep two holds apart by itself. */
    private static final Duration HOLD = Duration.ofMillis(120);

    private static final Set<Integer> REFUSALS = Set.of(-11, -243, -244, -245, -246, -247);

    private interface Acquire {
        boolean tryIt(boolean shared) throws Exception;
    }

    private record Host(String name, Acquire acquire, Callable<?> release) {}

    private final List<Host> hosts = new ArrayList<>();
    private final Map<String, Boolean> holdingShared = new HashMap<>();
    private final Map<String, Integer> grants = new TreeMap<>();
    private final List<String> overlaps = new ArrayList<>();
    private final AtomicInteger refusals = new AtomicInteger();
    private volatile boolean over;

    Contention with(String name, SanlockDaemon daemon, String lease) {
        hosts.add(new Host(
                name,
                shared -> {
                    int code = daemon.acquire(lease, shared);
                    assertThat(code == 0 || REFUSALS.contains(code))
                            .as("sanlock's code %d is a grant or a refusal", code)
                            .isTrue();
                    return code == 0;
                },
                () -> daemon.release(lease)));
        return this;
    }

    Contention with(String name, PaxosLease lease) {
        hosts.add(new Host(
                name,
                shared -> {
                    try {
                        lease.acquire(shared, OptionalLong.empty());
                        return true;
                    } catch (LeaseException e) {
                        if (e.kind() != LeaseException.Kind.HELD) {
                            throw e;
                        }
                        return false;
                    }
                },
                () -> {
                    lease.release();
                    return null;
                }));
        return this;
    }

    /** Until each has held it so often, or a daemon has held it together with another. Returns the overlaps. */
    List<String> run(int grantsEach) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Void>> running =
                hosts.stream().map(host -> threads.submit(() -> contend(host))).toList();
        try {
            Site.eventually().until(() -> running.stream().anyMatch(Future::isDone) || decided(grantsEach));
        } finally {
            over = true;
            threads.shutdown();
        }
        for (Future<Void> host : running) {
            host.get();
        }
        System.out.printf("Grants %s, %s refusals, overlaps %s%n", grants, refusals, overlaps);
        return overlaps;
    }

    int refusals() {
        return refusals.get();
    }

    private Void contend(Host host) throws Exception {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        while (!over) {
            boolean shared = random.nextInt(5) == 0;
            if (host.acquire().tryIt(shared)) {
                enter(host.name(), shared);
                Thread.sleep(HOLD.toMillis());
                leave(host.name());
                host.release().call();
                Thread.sleep(random.nextInt(200));
            } else {
                refusals.incrementAndGet();
            }
            Thread.sleep(random.nextInt(30));
        }
        return null;
    }

    private synchronized boolean decided(int grantsEach) {
        return overlaps.stream().anyMatch(overlap -> overlap.contains("sanlock"))
                || hosts.stream().allMatch(host -> grants.getOrDefault(host.name(), 0) >= grantsEach);
    }

    private synchronized void enter(String name, boolean shared) {
        holdingShared.forEach((other, otherShared) -> {
            if (!(shared && otherShared)) {
                overlaps.add(name + " with " + other);
            }
        });
        holdingShared.put(name, shared);
        grants.merge(name, 1, Integer::sum);
    }

    private synchronized void leave(String name) {
        holdingShared.remove(name);
    }
}
