package dev.drover.agent.sanlock;

import static dev.drover.agent.sanlock.Storage.MIB;
import static dev.drover.agent.sanlock.Storage.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.agent.sanlock.LeaseException.Kind;
import dev.drover.protocol.api.lockspace.DiskHost;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PaxosLeaseTest {
    private static final OptionalLong ANY = OptionalLong.empty();

    private Storage storage;
    private DeltaLease alpha;
    private DeltaLease beta;
    private PaxosLease ours;
    private PaxosLease theirs;

    @BeforeEach
    void join(@TempDir Path directory) throws Exception {
        storage = new Storage(directory).formatted();
        alpha = storage.join(1, "alpha");
        beta = storage.join(2, "beta");
        ours = storage.leaseOf(alpha);
        theirs = storage.leaseOf(beta);
        storage.pass(1);
        storage.writes.clear();
    }

    @Test
    void anUncontendedAcquireIsThreeReadsAndThreeWrites() throws Exception {
        ours.status();
        storage.reads = 0;

        assertThat(ours.acquire(false, ANY)).isEqualTo(new Grant(1, false));
        assertThat(storage.reads).isEqualTo(3);
        assertThat(storage.writes).containsExactly(MIB + 1024L, MIB + 1024L, (long) MIB);
    }

    @ParameterizedTest
    @CsvSource({"false,false", "false,true", "true,false"})
    void aRefusalNamesTheHolderAndWritesNothing(boolean heldShared, boolean wantedShared) throws Exception {
        DiskHost holder = new DiskHost(1, "alpha", 1, "live");
        ours.acquire(heldShared, ANY);
        storage.writes.clear();

        assertThatThrownBy(() -> theirs.acquire(wantedShared, ANY))
                .isInstanceOf(LeaseException.class)
                .hasMessageContaining("alpha (host id 1)");
        assertFails(Kind.HELD, () -> storage.leaseOf(alpha).acquire(wantedShared, ANY), "alpha");
        assertThat(storage.writes).isEmpty();
        assertThat(theirs.status()).isEqualTo(new PaxosLease.Status(1, heldShared, List.of(holder)));

        ours.release();
        assertThat(theirs.status().holders()).isEmpty();
        assertThat(theirs.acquire(wantedShared, ANY).version()).isEqualTo(2);
    }

    @Test
    void sharersHoldItTogether() throws Exception {
        ours.acquire(true, ANY);
        theirs.acquire(true, ANY);
        assertThat(ours.status().holders()).extracting(DiskHost::name).containsExactly("alpha", "beta");
    }

    @Test
    void aDemandedVersionFindsAnOwnerInBetween() throws Exception {
        ours.acquire(false, ANY);
        ours.release();
        assertThat(theirs.acquire(false, OptionalLong.of(1)).version()).isEqualTo(2);
        theirs.release();

        assertFails(Kind.VERSION, () -> ours.acquire(false, OptionalLong.of(1)), "version 2 and not 1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCrashedHolderIsTakenOverOnlyAfter8TPlusW(boolean shared) throws Exception {
        ours.acquire(shared, ANY);
        storage.crash(alpha);

        storage.pass(68);
        assertFails(Kind.HELD, () -> theirs.acquire(false, ANY), "alpha", "not yet known to be dead");
        storage.pass(1);
        assertThat(theirs.acquire(false, ANY).version()).isEqualTo(2);
        assertThat(Dblock.read(storage.sector(MIB + 1024), 0).orElseThrow().sharedIn())
                .isZero();
    }

    @Test
    void aSharerThatOurScansHaveNotSeenJoinIsAlive() throws Exception {
        alpha.leave();
        beta.renew();
        storage.leaseOf(storage.sanlock.join(alpha.place())).acquire(true, ANY);

        assertFails(Kind.HELD, () -> theirs.acquire(false, ANY), "alpha");
    }

    @Test
    void leavingOrRejoiningVoidsALease() throws Exception {
        ours.acquire(false, ANY);
        PaxosLease rejoined = storage.leaseOf(storage.join(1, "alpha"));
        theirs.acquire(false, ANY);
        beta.leave();

        assertThat(rejoined.acquire(false, ANY).version()).isEqualTo(3);
    }

    @Test
    void aRivalFinishesOurBallotAndOurSectorAloneReleasesIt() throws Exception {
        // Our first write has no proposal yet, so it is the third, of the leader, that the rival gets ahead of.
        AtomicReference<byte[]> rivals = new AtomicReference<>();
        storage.beforeWrite(3, () -> {
            assertFails(Kind.HELD, () -> theirs.acquire(false, ANY), "alpha");
            rivals.set(storage.sector(MIB));
        });
        assertThat(ours.acquire(false, ANY).version()).isEqualTo(1);
        storage.put(MIB, rivals.get());

        ours.release();
        assertThat(storage.sector(MIB)).isEqualTo(rivals.get());
        assertThat(theirs.acquire(false, ANY).version()).isEqualTo(2);
    }

    @Test
    void aBallotThatIsOutbidLoses() throws Exception {
        storage.beforeWrite(2, () -> theirs.acquire(false, ANY));
        assertFails(Kind.HELD, () -> ours.acquire(false, ANY), "beta");
        assertThat(ours.owesRelease()).isFalse();
    }

    @Test
    void endlessContentionEndsInARefusal() {
        for (int write = 1; write < 100; write++) {
            long ballot = 1_000_000L * write + 2;
            storage.beforeWrite(
                    write, () -> storage.put(MIB + 1536, new Dblock(ballot, 0, Owner.NOBODY, 1, false, 0).sector(512)));
        }
        assertFails(Kind.HELD, () -> ours.acquire(false, ANY), "contending");
    }

    @Test
    void anOpenOutcomeKeepsOthersOutUntilItIsReleased() throws Exception {
        storage.failWrites(3, 4);

        assertFails(Kind.IO, () -> ours.acquire(false, ANY));
        assertThat(ours.owesRelease()).isTrue();
        assertFails(Kind.HELD, () -> theirs.acquire(false, ANY), "alpha");

        ours.release();
        assertThat(ours.owesRelease()).isFalse();
        assertThat(theirs.acquire(false, ANY).version()).isEqualTo(2);
    }

    @Test
    void aProposalThatWasReleasedIsNeverClaimed() throws Exception {
        storage.failWrites(3);

        assertFails(Kind.IO, () -> ours.acquire(false, ANY));
        assertThat(ours.owesRelease()).isFalse();
        assertThat(ours.acquire(false, ANY).version()).isEqualTo(2);
    }

    @Test
    void aLeaderThatALateWriteSetBackNeitherFreesNorJamsTheLease() throws Exception {
        ours.acquire(false, ANY);
        ours.release();
        byte[] stale = storage.sector(MIB);
        theirs.acquire(false, ANY);
        theirs.release();
        theirs.acquire(false, ANY);
        storage.put(MIB, stale);

        assertFails(Kind.HELD, () -> ours.acquire(false, ANY), "beta");
        theirs.release();
        assertThat(ours.acquire(false, ANY).version()).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLeaseIsHeldUntilTheNextAgentReleasesIt(boolean shared) throws Exception {
        ours.acquire(shared, ANY);
        PaxosLease carried = nextAgent();

        assertFails(Kind.HELD, () -> theirs.acquire(false, ANY), "alpha");
        carried.release();

        assertThat(theirs.acquire(false, ANY).version()).isEqualTo(2);
    }

    @Test
    void aReleaseThatWasOwedDoesNotDisturbALeaseMadeAnew() throws Exception {
        ours.acquire(false, ANY);
        ours.release();
        ours.acquire(false, ANY);
        storage.put(MIB, new byte[MIB]);
        storage.assertUntouched(Kind.INVALID, ours::release, "no sanlock record");
        storage.sanlock.formatLease(Storage.R, storage.lease, Layout.SMALL_SECTORS.geometry());
        theirs.acquire(false, ANY);

        assertFails(Kind.HELD, () -> ours.acquire(false, ANY), "beta");
    }

    @Test
    void requestsAndTheValueBlockAreLeftAlone() throws Exception {
        for (boolean shared : List.of(true, false)) {
            ours.acquire(shared, ANY);
            ours.release();
        }
        assertThat(storage.writes).containsOnly((long) MIB, MIB + 1024L);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aDemandSurvivesOurOwnFailedBallots(int failing) throws Exception {
        storage.failWrites(failing);
        assertFails(Kind.IO, () -> ours.acquire(false, OptionalLong.of(0)));
        storage.failWrites(3);
        assertFails(Kind.IO, () -> ours.acquire(false, OptionalLong.of(0)));

        ours.acquire(false, OptionalLong.of(0));
        ours.release();

        assertFails(Kind.VERSION, () -> ours.acquire(false, OptionalLong.of(0)), "changed hands");
    }

    @Test
    void aDemandFindsAnOwnerAfterOurFailedBallot() throws Exception {
        storage.failWrites(3);
        assertFails(Kind.IO, () -> ours.acquire(false, OptionalLong.of(0)));
        theirs.acquire(false, ANY);
        theirs.release();

        assertFails(Kind.VERSION, () -> ours.acquire(false, OptionalLong.of(0)), "changed hands");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aTornReadFailsNeitherAWaiterNorARelease(int nth) throws Exception {
        ours.acquire(true, ANY);
        storage.tornRead = storage.reads + nth;
        assertFails(Kind.HELD, () -> theirs.acquire(false, ANY), "alpha");

        storage.tornRead = storage.reads + nth;
        ours.release();

        assertThat(theirs.acquire(false, ANY).version()).isEqualTo(2);
    }

    private PaxosLease nextAgent() throws Exception {
        storage.crash(alpha);
        storage.advance(3);
        return storage.leaseOf(storage.sanlock.resume(alpha.place(), alpha.generation(), alpha.renewedAt()));
    }
}
