package dev.drover.agent.sanlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Real files, under a clock that moves only when somebody sleeps, and with a hook before each write. T is 1 s and W is 60 s. */
final class Storage implements Time {
    static final int MIB = 1 << 20;
    static final LeaseName R = new LeaseName("LS", "R");

    interface Step {
        void run() throws Exception;
    }

    final Path file;
    final LeaseArea space;
    final LeaseArea lease;
    final Sanlock sanlock;
    /** The offset of each write that was made. */
    final List<Long> writes = new ArrayList<>();

    int reads;
    /** The value of {@link #reads} at which a read is torn. */
    int tornRead;

    private final Map<Integer, Step> beforeWrite = new HashMap<>();
    private final List<DeltaLease> members = new ArrayList<>();
    private int tried;
    private Step duringSleep;
    private long now = TimeUnit.SECONDS.toNanos(667);

    Storage(Path directory) {
        file = directory.resolve("lease file");
        space = new LeaseArea(file.toString(), 0);
        lease = new LeaseArea(file.toString(), MIB);
        sanlock = new Sanlock(Watched::new, this);
    }

    Storage formatted() throws Exception {
        sanlock.formatLease(
                R, lease, sanlock.formatLockspace("LS", space, 512, null, 1).geometry());
        return this;
    }

    HostPlace place(int hostId, String name) {
        return new HostPlace("LS", space, hostId, name, 1, 60);
    }

    /** Those that joined earlier renew meanwhile. */
    DeltaLease join(int hostId, String name) throws Exception {
        DeltaLease member = sanlock.join(place(hostId, name));
        members.removeIf(other -> other.place().hostId() == hostId);
        members.add(member);
        pass(0);
        return member;
    }

    PaxosLease leaseOf(DeltaLease member) {
        return member.lease("R", lease);
    }

    void crash(DeltaLease member) {
        members.remove(member);
        member.close();
    }

    /** All members renew every second, and once more at the end. */
    void pass(int seconds) throws Exception {
        for (int left = seconds; left >= 0; left--) {
            for (DeltaLease member : members) {
                member.renew();
            }
            advance(Math.min(left, 1));
        }
    }

    void advance(int seconds) {
        now += TimeUnit.SECONDS.toNanos(seconds);
    }

    long seconds() {
        return TimeUnit.NANOSECONDS.toSeconds(now);
    }

    /** @param nth 1 for the next one */
    void beforeWrite(int nth, Step step) {
        beforeWrite.put(tried + nth, step);
    }

    void failWrites(int... nths) {
        for (int nth : nths) {
            beforeWrite(nth, () -> {
                throw new LeaseException(LeaseException.Kind.IO, "The disk failed.");
            });
        }
    }

    void duringNextSleep(Step step) {
        duringSleep = step;
    }

    byte[] bytes() throws IOException {
        return Files.readAllBytes(file);
    }

    byte[] sector(long offset) throws IOException {
        return Arrays.copyOfRange(bytes(), (int) offset, (int) offset + 512);
    }

    void put(long offset, byte[] bytes) throws IOException {
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
            out.write(ByteBuffer.wrap(bytes), offset);
        }
    }

    void truncate(long size) throws IOException {
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
            out.truncate(size);
        }
    }

    static void assertFails(LeaseException.Kind kind, Step step, String... words) {
        assertThatThrownBy(step::run).isInstanceOfSatisfying(LeaseException.class, e -> {
            assertThat(e.kind()).as(e.getMessage()).isEqualTo(kind);
            assertThat(words).allSatisfy(word -> assertThat(e).hasMessageContaining(word));
        });
    }

    /** It fails with a message that names the file, and writes nothing. */
    void assertUntouched(LeaseException.Kind kind, Step step, String words) throws IOException {
        byte[] before = bytes();
        int written = writes.size();
        assertFails(kind, step, file.toString(), words);
        assertThat(writes).hasSize(written);
        assertThat(Arrays.mismatch(bytes(), before)).isEqualTo(-1);
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public void sleep(Duration span) throws InterruptedException {
        now += span.toNanos();
        Step step = duringSleep;
        duringSleep = null;
        try {
            run(step);
        } catch (LeaseException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public Duration upTo(Duration most) {
        return most.dividedBy(100);
    }

    private static void run(Step step) throws LeaseException, InterruptedException {
        try {
            if (step != null) {
                step.run();
            }
        } catch (LeaseException | InterruptedException e) {
            throw e;
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** Real limits would make these tests depend on the machine's load. */
    private final class Watched implements Disk {
        private static final Duration LONG = Duration.ofMinutes(1);
        private final Disk real;

        Watched(LeaseArea area) {
            real = new DirectDisk(area);
        }

        @Override
        public Shape shape(Duration limit) throws LeaseException, InterruptedException {
            return real.shape(LONG);
        }

        @Override
        public void create(Duration limit) throws LeaseException, InterruptedException {
            real.create(LONG);
        }

        @Override
        public byte[] read(long offset, int sectorBytes, int sectors, int keep, Duration limit)
                throws LeaseException, InterruptedException {
            reads++;
            byte[] bytes = real.read(offset, sectorBytes, sectors, keep, LONG);
            if (reads == tornRead) {
                bytes[40] ^= 1;
            }
            return bytes;
        }

        @Override
        public void write(long offset, byte[] bytes, Duration limit) throws LeaseException, InterruptedException {
            run(beforeWrite.remove(++tried));
            writes.add(offset);
            real.write(offset, bytes, LONG);
        }

        @Override
        public void awaitWrites(Duration limit) throws LeaseException, InterruptedException {
            real.awaitWrites(LONG);
        }

        @Override
        public void close() {
            real.close();
        }
    }
}
