package dev.drover.agent.sanlock;

import static dev.drover.agent.sanlock.SimulatedStorage.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.sanlock.LeaseException.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.SplittableRandom;

/**
 * Four hosts fight over one lease with the real code, while their agents and machines crash. Then the faults end, and each must get
 * it once more. A workload counts as writing until it is told to stop, its machine restarts, or its fence's last moment, 8T + W.
 */
final class Contest {
    static final String TWO_OWNERS = "Two owners";
    private static final int WATCHDOG_SECONDS = 10;
    private static final long FENCED_AFTER = (8 + WATCHDOG_SECONDS) * SECOND;
    private static final long STORM = 90 * SECOND;
    private static final long END = STORM + 600 * SECOND;

    private final Timeline timeline = new Timeline();
    private final Random random;
    private final SimulatedStorage storage;
    private final List<Host> hosts = new ArrayList<>();
    private final Set<Long> versions = new HashSet<>();

    Contest(long seed, SimulatedStorage.Planted planted) {
        // Neighbouring seeds begin alike in a Random.
        random = new Random(new SplittableRandom(seed).nextLong());
        storage = new SimulatedStorage(timeline, random, planted);
        for (int id = 1; id <= 4; id++) {
            hosts.add(new Host(id));
        }
    }

    /** What went wrong. */
    Optional<Throwable> run() {
        hosts.forEach(host -> {
            host.startAgent();
            timeline.after(10 * SECOND + random.nextLong(STORM), host::crash);
        });
        timeline.after(STORM, () -> storage.calm = true);
        return timeline.run();
    }

    SortedMap<String, Integer> counts() {
        return storage.counts;
    }

    private final class Host {
        private final HostPlace place;
        private SimulatedStorage.Agent agent;
        /** What the agent keeps on its own disk. */
        private DeltaLease member;

        private Grant workload;
        private boolean done;

        Host(int id) {
            place = new HostPlace("LS", SimulatedStorage.SPACE, id, "host" + id, 1, WATCHDOG_SECONDS);
        }

        boolean writing() {
            return workload != null && timeline.now() - member.renewedAt() <= FENCED_AFTER;
        }

        void crash() {
            if (!storage.calm && !agent.dead) {
                boolean machine = random.nextBoolean();
                storage.count(machine ? "machine crashes" : "agent crashes");
                agent.dead = true;
                if (machine) {
                    workload = null;
                    member = null;
                }
                timeline.after(random.nextLong(random.nextInt(3) > 0 ? 2 * SECOND : 30 * SECOND), this::startAgent);
            }
        }

        void startAgent() {
            SimulatedStorage.Agent process = storage.new Agent(place.hostId());
            agent = process;
            timeline.spawn(() -> {
                while (!done) {
                    assertThat(timeline.now())
                            .as("%s never got the lease after the faults had ended", place.hostName())
                            .isLessThan(END);
                    try {
                        serve(process);
                    } catch (LeaseException e) {
                        assertThat(e.kind()).as(e.getMessage()).isIn(Kind.IO, Kind.LOST);
                        if (e.kind() == Kind.LOST && member != null) {

                            storage.count("generations lost");
                            while (writing()) {
                                process.pause(SECOND);
                            }
                            workload = null;
                            member = null;
                        }
                    }
                }
                process.dead = true;
            });
        }

        private void serve(SimulatedStorage.Agent process) throws LeaseException, InterruptedException {
            DeltaLease joined = member == null
                    ? process.sanlock.join(place)
                    : process.sanlock.resume(place, member.generation(), member.renewedAt());
            member = joined;
            timeline.spawn(() -> renew(process, joined));
            PaxosLease lease = joined.lease("R", SimulatedStorage.LEASE);
            if (workload != null) {

                storage.count("leases carried over");
            }
            while (!done && timeline.now() < END) {
                if (workload != null) {
                    process.pause(random.nextLong(random.nextInt(6) == 0 ? 6 * SECOND : SECOND / 2));
                    workload = null;
                    done = storage.calm;
                }
                untilItWorks(lease::release);
                process.pause(random.nextLong(SECOND / 2));
                if (!done) {
                    compete(lease);
                }
            }
        }

        private void compete(PaxosLease lease) throws LeaseException, InterruptedException {
            try {
                workload = lease.acquire(!storage.calm && random.nextInt(4) == 0, OptionalLong.empty());
            } catch (LeaseException e) {
                if (e.kind() != Kind.IO && e.kind() != Kind.HELD) {
                    throw e;
                }
                storage.count(lease.owesRelease() ? "open outcomes" : "refusals");
                return;
            }
            if (random.nextInt(15) == 0) {
                timeline.after(random.nextLong(SECOND / 2), this::crash);
            }
            storage.count(workload.shared() ? "shared grants" : "exclusive grants");
            for (Host other : hosts) {
                if (other != this && other.writing() && !(workload.shared() && other.workload.shared())) {
                    throw new AssertionError("%s: %s has %s and %s has %s"
                            .formatted(TWO_OWNERS, place.hostName(), workload, other.place.hostName(), other.workload));
                }
            }
            assertThat(versions.add(workload.version()))
                    .as("version %d is granted once", workload.version())
                    .isTrue();
        }

        private void renew(SimulatedStorage.Agent process, DeltaLease joined) throws InterruptedException {
            long wait = 2 * SECOND;
            while (joined.current()) {
                process.pause(wait);
                try {
                    joined.renew();
                    wait = 2 * SECOND;
                } catch (LeaseException e) {
                    wait = SECOND / 2;
                }
            }
        }
    }

    private interface Call {
        void run() throws LeaseException, InterruptedException;
    }

    private static void untilItWorks(Call call) throws LeaseException, InterruptedException {
        while (true) {
            try {
                call.run();
                return;
            } catch (LeaseException e) {
                if (e.kind() != Kind.IO) {
                    throw e;
                }
            }
        }
    }
}
