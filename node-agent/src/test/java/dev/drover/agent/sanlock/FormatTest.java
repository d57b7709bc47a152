package dev.drover.agent.sanlock;

import static dev.drover.agent.sanlock.Storage.MIB;
import static dev.drover.agent.sanlock.Storage.R;
import static dev.drover.agent.sanlock.Storage.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.sanlock.LeaseException.Kind;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseName;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class FormatTest {
    private static final Geometry SMALL = Layout.SMALL_SECTORS.geometry();

    @TempDir
    Path directory;

    private Storage storage;
    private Sanlock sanlock;

    @BeforeEach
    void open() {
        storage = new Storage(directory);
        sanlock = storage.sanlock;
    }

    @ParameterizedTest
    @EnumSource(Layout.class)
    void theLastHostOfEachGeometryJoinsAndAcquires(Layout layout) throws Exception {
        LeaseArea place = new LeaseArea(storage.file.toString(), layout.areaBytes);
        sanlock.formatLockspace("LS", storage.space, layout.sectorBytes, (long) layout.areaBytes, 1);
        sanlock.formatLease(R, place, layout.geometry());

        storage.join(layout.hosts, "last").lease("R", place).acquire(false, OptionalLong.empty());

        assertThat(storage.file).hasSize(2L * layout.areaBytes);
        assertThat(sanlock.inspectLockspace("LS", storage.space))
                .isEqualTo(new Sanlock.LockspaceInfo(layout.geometry(), 1, List.of(layout.hosts)));
        assertThat(sanlock.inspectLease(R, place))
                .isEqualTo(new Sanlock.LeaseInfo(layout.geometry(), 1, layout.hosts, 1, false));
        storage.assertUntouched(
                Kind.INVALID, () -> storage.join(layout.hosts + 1, "beyond"), "from 1 to " + layout.hosts);
    }

    @Test
    void theSameUnusedAreaIsAcceptedWithoutAWrite() throws Exception {
        storage.formatted().writes.clear();
        assertThat(storage.formatted().writes).isEmpty();
    }

    @Test
    void anAreaThatWasEverUsedIsRefused() throws Exception {
        DeltaLease member = storage.formatted().join(1999, "alpha");
        storage.leaseOf(member).acquire(true, OptionalLong.empty());
        member.leave();

        storage.assertUntouched(
                Kind.INVALID, () -> sanlock.formatLockspace("LS", storage.space, 512, null, 1), "--adopt");
        storage.assertUntouched(
                Kind.INVALID, () -> sanlock.formatLease(R, storage.lease, SMALL), "in use, for it holds lease LS/R");
    }

    @Test
    void anotherAreaIsRefusedThoughUnused() throws Exception {
        storage.formatted();

        storage.assertUntouched(
                Kind.INVALID,
                () -> sanlock.formatLockspace("other", storage.space, 512, null, 1),
                "holds lockspace LS");
        storage.assertUntouched(
                Kind.INVALID, () -> sanlock.formatLockspace("LS", storage.space, 512, null, 2), "holds lockspace LS");
        storage.assertUntouched(Kind.INVALID, () -> sanlock.formatLease(R, storage.space, SMALL), "holds lockspace LS");
        storage.assertUntouched(
                Kind.INVALID, () -> sanlock.inspectLease(new LeaseName("LS", "S"), storage.lease), "holds lease LS/R");
        storage.assertUntouched(Kind.INVALID, () -> sanlock.inspectLockspace("LS", storage.lease), "holds lease LS/R");
    }

    @Test
    void theZerosInsideALargerAreaAreNotFree() throws Exception {
        sanlock.formatLease(R, storage.space, Layout.EIGHT.geometry());
        storage.assertUntouched(
                Kind.INVALID,
                () -> sanlock.formatLockspace("other", new LeaseArea(storage.file.toString(), 5 * MIB), 512, null, 1),
                "inside lease LS/R");
    }

    @Test
    void otherDataIsRefused() throws Exception {
        Files.writeString(storage.file, "notes");
        storage.assertUntouched(Kind.INVALID, storage::formatted, "other data");

        Files.write(storage.file, new byte[MIB]);
        storage.put(MIB - 1, new byte[] {1});
        storage.assertUntouched(Kind.INVALID, storage::formatted, "other data");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 4, 5, 7, 10})
    void anInterruptedFormatIsInvalidUntilItIsRepeated(int failingWrite) throws Exception {
        byte[] whole = new Storage(Files.createDirectory(directory.resolve("whole")))
                .formatted()
                .bytes();
        storage.failWrites(failingWrite);

        assertFails(Kind.IO, storage::formatted);
        assertFails(Kind.INVALID, () -> {
            sanlock.inspectLockspace("LS", storage.space);
            sanlock.inspectLease(R, storage.lease);
        });

        assertThat(Arrays.mismatch(storage.formatted().bytes(), whole)).isEqualTo(-1);
    }

    @Test
    void onlyAFormatThatCanWorkCreatesTheFile() {
        assertFails(Kind.IO, () -> storage.join(1, "alpha"), storage.file.toString(), "no such file");
        assertFails(Kind.IO, () -> sanlock.inspectLease(R, storage.lease), "no such file");
        assertFails(Kind.INVALID, () -> sanlock.formatLockspace("LS", storage.space, 512, 2L * MIB, 1), "Give 1 MiB");
        assertFails(
                Kind.INVALID, () -> sanlock.formatLockspace("LS", storage.lease, 4096, null, 1), "multiple of 8 MiB");
        assertFails(
                Kind.IO,
                () -> sanlock.formatLease(R, new LeaseArea(directory + "/absent/file", 0), SMALL),
                "no directory");
        assertFails(
                Kind.IO,
                () -> sanlock.formatLease(R, new LeaseArea(directory.toString(), 0), SMALL),
                "neither a file nor a block device");
        assertThat(directory).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5, 13, 60, 152, 168})
    void aCorruptLockspaceIsNamedAndLeftAlone(int at) throws Exception {
        storage.formatted().put(at, new byte[] {0x55, 0x55});

        storage.assertUntouched(Kind.INVALID, () -> sanlock.inspectLockspace("LS", storage.space), "lockspace LS");
        storage.assertUntouched(Kind.INVALID, () -> storage.join(2, "beta"), "lockspace LS");
        storage.assertUntouched(Kind.INVALID, storage::formatted, "lockspace LS");
    }

    @Test
    void aCorruptSlotKeepsOutOnlyItsOwnHost() throws Exception {
        storage.formatted().put(4 * 512 + 32, new byte[] {5});

        storage.assertUntouched(Kind.INVALID, () -> sanlock.inspectLockspace("LS", storage.space), "sector 4");
        storage.assertUntouched(Kind.INVALID, () -> storage.join(5, "five"), "wrong checksum");
        assertThat(storage.join(1, "alpha").hosts()).extracting(DiskHost::state).containsExactly("live", "unknown");
    }

    /** In the leader's magic, format, size, names, timestamp and checksum, and in two hosts' ballots. */
    @ParameterizedTest
    @ValueSource(ints = {0, 5, 16, 60, 104, 152, 168, 1024, 2001 * 512 + 40})
    void aCorruptLeaseIsNamedAndLeftAlone(int at) throws Exception {
        PaxosLease lease = storage.leaseOf(storage.formatted().join(1, "alpha"));
        storage.put(MIB + at, new byte[] {0x55, 0x55});

        storage.assertUntouched(Kind.INVALID, () -> lease.acquire(false, OptionalLong.empty()), "lease LS/R");
        storage.assertUntouched(Kind.INVALID, () -> sanlock.inspectLease(R, storage.lease), "lease LS/R");
        storage.assertUntouched(Kind.INVALID, () -> sanlock.formatLease(R, storage.lease, SMALL), "lease LS/R");
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 512, 4096, MIB / 2 + 7, MIB - 512})
    void aTruncatedFileIsNamedAndLeftAlone(int left) throws Exception {
        DeltaLease member = storage.formatted().join(1, "alpha");
        PaxosLease lease = storage.leaseOf(member);
        lease.acquire(false, OptionalLong.empty());

        storage.truncate(MIB + left);
        storage.assertUntouched(Kind.INVALID, lease::release, "truncated");
        storage.assertUntouched(Kind.INVALID, () -> lease.acquire(true, OptionalLong.empty()), "truncated");
        storage.assertUntouched(Kind.INVALID, () -> sanlock.inspectLease(R, storage.lease), "truncated");
        storage.assertUntouched(Kind.INVALID, () -> sanlock.formatLease(R, storage.lease, SMALL), "truncated");

        storage.truncate(left);
        storage.assertUntouched(Kind.INVALID, member::renew, "truncated");
        storage.assertUntouched(Kind.INVALID, member::leave, "truncated");
        storage.assertUntouched(Kind.INVALID, () -> storage.join(1, "alpha"), "truncated");
        storage.assertUntouched(Kind.INVALID, storage::formatted, "truncated");
        storage.assertUntouched(Kind.INVALID, () -> sanlock.formatLease(R, storage.lease, SMALL), "truncated");
    }

    @Test
    void aLargeAreaCutAtAWholeMebibyteIsNotTakenForAnUnfinishedOne() throws Exception {
        sanlock.formatLease(R, storage.space, Layout.TWO.geometry());
        storage.truncate(MIB);
        storage.assertUntouched(
                Kind.INVALID, () -> sanlock.formatLease(R, storage.space, Layout.TWO.geometry()), "truncated");
    }
}
