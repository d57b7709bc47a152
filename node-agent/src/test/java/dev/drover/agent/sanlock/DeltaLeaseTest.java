package dev.drover.agent.sanlock;

import static dev.drover.agent.sanlock.Storage.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.agent.sanlock.LeaseException.Kind;
import dev.drover.protocol.api.lockspace.DiskHost;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltaLeaseTest {
    private Storage storage;

    @BeforeEach
    void format(@TempDir Path directory) throws Exception {
        storage = new Storage(directory).formatted();
    }

    @Test
    void aJoinWaitsTwiceTheSlotsTimeoutAndNotItsOwn() throws Exception {
        HostPlace slow = new HostPlace("LS", storage.space, 1, "alpha", 10, 60);
        assertThat(secondsOf(() -> storage.sanlock.join(slow).leave())).isEqualTo(2);
        assertThat(secondsOf(() -> storage.join(1, "beta"))).isEqualTo(20);
    }

    @Test
    void aSlotAbandonedUnderOurNameIsQuickToGetAndUnderAnotherIsNot() throws Exception {
        storage.crash(storage.join(1, "alpha"));
        assertThat(secondsOf(() -> storage.crash(storage.join(1, "alpha")))).isEqualTo(2);
        assertThat(secondsOf(
                        () -> assertThat(storage.join(1, "beta").generation()).isEqualTo(3)))
                .isEqualTo(69 + 2);
    }

    @Test
    void aSlotInUseIsRefusedAtItsFirstRenewal() throws Exception {
        DeltaLease alpha = storage.join(1, "alpha");
        storage.duringNextSleep(alpha::renew);

        assertThat(secondsOf(() -> assertFails(Kind.HELD, () -> storage.join(1, "beta"), "Host id 1", "alpha")))
                .isEqualTo(1);
        alpha.renew();
    }

    @Test
    void ofTwoJoinersTheLaterWriterWins() throws Exception {
        Leader free = Leader.read(storage.sector(0), 0);
        storage.duringNextSleep(() ->
                storage.put(0, free.heldBy(new Owner(1, 1, 5), "beta", 1).sector(512)));
        assertFails(Kind.HELD, () -> storage.join(1, "alpha"), "beta");
    }

    @Test
    void aJoinWhoseWriteOutlastsARivalsWaitFails() {
        storage.beforeWrite(1, () -> storage.advance(3));
        assertFails(Kind.IO, () -> storage.join(1, "alpha"), "too slowly");
    }

    @Test
    void aJoinThatIsCalledOffLeavesTheSlotFree() throws Exception {
        storage.duringNextSleep(() -> {
            throw new InterruptedException();
        });

        assertThatThrownBy(() -> storage.join(1, "alpha")).isInstanceOf(InterruptedException.class);
        assertThat(Leader.read(storage.sector(0), 0).owner()).isEqualTo(new Owner(1, 1, 0));
    }

    @Test
    void aLeaveIsOneWriteWithNoReadAndNoWait() throws Exception {
        DeltaLease member = storage.join(3, "gamma");
        storage.writes.clear();
        storage.reads = 0;

        assertThat(secondsOf(member::leave)).isZero();
        assertThat(storage.reads).isZero();
        assertFails(Kind.LOST, member::renew, "left");
        assertThat(storage.writes).containsExactly(1024L);
        assertThat(storage.sanlock.join(storage.place(1, "alpha")).hosts())
                .contains(new DiskHost(3, "gamma", 1, "free"));
    }

    @Test
    void aLeaveThatFailedCanBeRepeated() throws Exception {
        DeltaLease member = storage.join(1, "alpha");
        storage.failWrites(1);

        assertFails(Kind.IO, member::leave);
        member.leave();
        assertThat(storage.sanlock.inspectLockspace("LS", storage.space).takenHostIds())
                .isEmpty();
    }

    @Test
    void aSilentHostFailsAfter8TAndIsDeadAfterWMore() throws Exception {
        DeltaLease alpha = storage.join(1, "alpha");
        DeltaLease beta = storage.sanlock.join(storage.place(2, "beta"));
        assertThat(beta.hosts()).extracting(DiskHost::state).containsExactly("unknown", "live");
        storage.pass(0);

        List<String> states = new ArrayList<>();
        for (int second = 0; second <= 69; second++) {
            states.add(alpha.hosts().get(1).state());
            storage.pass(1);
        }

        assertThat(states.subList(0, 9)).containsOnly("live");
        assertThat(states.subList(9, 69)).containsOnly("fail");
        assertThat(states.get(69)).isEqualTo("dead");
    }

    @Test
    void aHostIsJudgedByItsOwnTimeoutAndOnlyByReadsThatBeganAfterItsDeadline() {
        Map<Integer, Leader> slots =
                Map.of(2, Leader.ofSlot(Layout.ONE, "LS", 1).heldBy(new Owner(2, 1, 5), "beta", 10));
        long second = 1_000_000_000;
        Scans first = Scans.first(storage.place(1, "alpha"), slots, 0, 5 * second);

        assertThat(first.after(slots, 85 * second, 86 * second).hosts().get(0).state())
                .isEqualTo("unknown");
        assertThat(first.after(slots, 145 * second, 500 * second).hosts().get(0).state())
                .isEqualTo("fail");
        assertThat(first.after(slots, 146 * second, 146 * second).hosts().get(0).state())
                .isEqualTo("dead");
    }

    @Test
    void aRenewalCountsFromBeforeItsWriteAndAFailedOneNotAtAll() throws Exception {
        DeltaLease member = storage.join(1, "alpha");
        long joined = member.renewedAt();
        storage.advance(2);
        storage.failWrites(1);
        storage.beforeWrite(2, () -> storage.advance(3));

        assertFails(Kind.IO, member::renew);
        assertThat(member.renewedAt()).isEqualTo(joined);
        member.renew();
        assertThat(member.renewedAt()).isEqualTo(joined + TimeUnit.SECONDS.toNanos(2));
    }

    @Test
    void nothingIsRenewedAcquiredOrResumedAfter8T() throws Exception {
        DeltaLease member = storage.join(1, "alpha");
        storage.advance(8);

        storage.assertUntouched(Kind.LOST, member::renew, "8 s");
        storage.assertUntouched(Kind.LOST, () -> storage.leaseOf(member).acquire(false, OptionalLong.empty()), "8 s");
        storage.assertUntouched(Kind.LOST, () -> storage.sanlock.resume(member.place(), 1, member.renewedAt()), "8 s");
    }

    @Test
    void aSlotThatAnotherHasTakenIsLostAndNeverWritten() throws Exception {
        DeltaLease old = storage.join(1, "alpha");
        DeltaLease newcomer = storage.join(1, "alpha");

        storage.assertUntouched(Kind.LOST, old::renew, "generation 2");
        storage.assertUntouched(
                Kind.LOST, () -> storage.sanlock.resume(old.place(), 1, old.renewedAt()), "generation 2");
        old.leave();
        newcomer.renew();
    }

    @Test
    void aSlotThatChangedBehindOurBackIsLost() throws Exception {
        DeltaLease member = storage.join(1, "alpha");
        storage.put(0, Leader.read(storage.sector(0), 0).stamped(9).sector(512));
        storage.assertUntouched(Kind.LOST, member::renew, "overwritten");
    }

    private long secondsOf(Storage.Step step) throws Exception {
        long began = storage.seconds();
        step.run();
        return storage.seconds() - began;
    }
}
