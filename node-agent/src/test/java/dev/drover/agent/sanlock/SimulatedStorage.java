package dev.drover.agent.sanlock;

import static dev.drover.agent.sanlock.Storage.R;

import dev.drover.agent.sanlock.LeaseException.Kind;
import dev.drover.protocol.api.lockspace.LeaseArea;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;

/** A lockspace and a lease in memory, on storage that delays, fails and abandons I/O as far as {@link Disk} allows. */
final class SimulatedStorage {
    static final LeaseArea SPACE = new LeaseArea("/space", 0);
    static final LeaseArea LEASE = new LeaseArea("/lease", 0);
    static final long SECOND = 1_000_000_000;
    private static final Layout LAYOUT = Layout.ONE;
    private static final int BYTES = Leader.BYTES;

    /** Each has the effect of leaving one rule out of the protocol. */
    enum Planted {
        NOTHING,
        NO_READ_AFTER_PROPOSING,
        NO_ADOPTING_OF_PROPOSALS,
        NO_LIVENESS_CHECK
    }

    final SortedMap<String, Integer> counts = new TreeMap<>();
    boolean calm;
    private final Timeline timeline;
    private final Random random;
    private final Planted planted;
    private final long latency;
    private final double faults;
    private final Map<LeaseArea, byte[]> areas =
            Map.of(SPACE, new byte[LAYOUT.sectors() * BYTES], LEASE, new byte[LAYOUT.sectors() * BYTES]);
    /** When each host's last write to each area lands. */
    private final Map<String, Long> landings = new HashMap<>();

    SimulatedStorage(Timeline timeline, Random random, Planted planted) {
        this.timeline = timeline;
        this.random = random;
        this.planted = planted;
        latency = (SECOND / 100) << random.nextInt(5);
        faults = 0.005 * (1 + random.nextInt(5));
        for (int sector = 0; sector < LAYOUT.hosts; sector++) {
            put(SPACE, sector, Leader.ofSlot(LAYOUT, "LS", 1).sector(BYTES));
        }
        put(LEASE, 0, Leader.ofLease(LAYOUT, R).sector(BYTES));
    }

    void count(String what) {
        counts.merge(what, 1, Integer::sum);
    }

    private void put(LeaseArea area, long sector, byte[] bytes) {
        System.arraycopy(bytes, 0, areas.get(area), (int) sector * BYTES, BYTES);
    }

    private boolean strikes(String fault) {
        boolean strikes = !calm && random.nextDouble() < faults;
        if (strikes) {
            count(fault);
        }
        return strikes;
    }

    /** One agent's process: its clock and its way to the disk. */
    final class Agent implements Time {
        final Sanlock sanlock = new Sanlock(Port::new, this);
        boolean dead;
        private final int hostId;

        Agent(int hostId) {
            this.hostId = hostId;
        }

        @Override
        public long nanos() {
            return timeline.now();
        }

        @Override
        public void sleep(Duration span) {
            pause(span.toNanos());
        }

        @Override
        public Duration upTo(Duration most) {
            return Duration.ofNanos(random.nextLong(most.toNanos()));
        }

        void pause(long nanos) {
            timeline.pause(nanos);
            if (dead) {
                throw new Timeline.Killed();
            }
        }

        private final class Port implements Disk {
            private final LeaseArea area;
            private byte[] lastRead;
            private boolean proposed;

            Port(LeaseArea area) {
                this.area = area;
            }

            @Override
            public byte[] read(long offset, int sectorBytes, int sectors, int keep, Duration limit)
                    throws LeaseException {
                if (strikes("failed reads")) {
                    throw failAfter(random.nextLong(limit.toNanos()));
                }
                int from = (int) (offset / sectorBytes) * BYTES;
                pause(random.nextLong(latency));
                byte[] bytes = Arrays.copyOfRange(areas.get(area), from, from + sectors * BYTES);
                // Only a sector is atomic, so some of those in use are read a moment later than the rest.
                pause(random.nextLong(latency));
                for (int sector = 0; sector < Math.min(sectors, 8); sector++) {
                    if (random.nextBoolean()) {
                        System.arraycopy(areas.get(area), from + sector * BYTES, bytes, sector * BYTES, BYTES);
                    }
                }
                if (strikes("frozen threads")) {
                    pause(random.nextLong(5 * SECOND));
                }
                return tampered(bytes, offset, sectors);
            }

            @Override
            public void write(long offset, byte[] bytes, Duration limit) throws LeaseException {
                long queued = queued(limit);
                if (strikes("lost writes")) {
                    throw failAfter(random.nextLong(latency));
                }
                long lands = queued + random.nextLong(strikes("late writes") ? 9 * SECOND : latency);
                landings.put(hostId + area.path(), timeline.now() + lands);
                timeline.after(lands, () -> put(area, offset / LAYOUT.sectorBytes, bytes));
                if (lands >= limit.toNanos()) {
                    throw failAfter(limit.toNanos());
                }
                if (strikes("failed writes that landed")) {
                    throw failAfter(lands);
                }
                pause(lands);
                proposed = area.equals(LEASE)
                        && offset > 0
                        && Dblock.read(bytes, 0)
                                .filter(block -> !block.released() && block.accepted() == block.started())
                                .isPresent();
            }

            @Override
            public void awaitWrites(Duration limit) throws LeaseException {
                pause(queued(limit));
            }

            private long queued(Duration limit) throws LeaseException {
                long queued = Math.max(0, landings.getOrDefault(hostId + area.path(), 0L) - timeline.now());
                if (queued >= limit.toNanos()) {
                    throw failAfter(limit.toNanos());
                }
                return queued;
            }

            private byte[] tampered(byte[] bytes, long offset, int sectors) {
                if (planted == Planted.NO_LIVENESS_CHECK
                        && area.equals(SPACE)
                        && sectors == 1
                        && offset != (hostId - 1L) * LAYOUT.sectorBytes) {
                    return Leader.read(bytes, 0).stamped(0).sector(BYTES);
                }
                if (area.equals(SPACE) || sectors == 1) {
                    return bytes;
                }
                if (planted == Planted.NO_ADOPTING_OF_PROPOSALS) {
                    for (int at = 2 * BYTES; at < 8 * BYTES; at += BYTES) {
                        Dblock block = Dblock.read(bytes, at).orElseThrow();
                        System.arraycopy(
                                new Dblock(
                                                block.started(),
                                                0,
                                                Owner.NOBODY,
                                                block.version(),
                                                block.released(),
                                                block.sharedIn())
                                        .sector(BYTES),
                                0,
                                bytes,
                                at,
                                BYTES);
                    }
                }
                lastRead = planted == Planted.NO_READ_AFTER_PROPOSING && proposed ? lastRead : bytes;
                proposed = false;
                return lastRead;
            }

            private LeaseException failAfter(long nanos) {
                pause(nanos);
                return new LeaseException(Kind.IO, "The disk failed.");
            }

            @Override
            public Shape shape(Duration limit) {
                return new Shape(LAYOUT.areaBytes, LAYOUT.sectorBytes, false);
            }

            @Override
            public void create(Duration limit) {
                throw new AssertionError("Only a format creates a file.");
            }

            @Override
            public void close() {}
        }
    }
}
