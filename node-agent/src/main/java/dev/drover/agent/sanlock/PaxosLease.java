package dev.drover.agent.sanlock;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.sanlock.LeaseException.Kind;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.LeaseName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One lease as this host takes part in it, by Disk Paxos. Calls take turns. The disk cannot tell two holders on one host apart, so
 * whoever shares it among several workloads acquires for the first and releases after the last.
 */
public final class PaxosLease {
    private static final int ROUNDS = 24;
    private static final int SHORT_HOLD_RETRIES = 8;
    private static final Duration BACK_OFF = Duration.ofSeconds(1);

    /** The holders are the owner or the sharers, this host included, unless they are known to be gone. */
    public record Status(long version, boolean shared, List<DiskHost> holders) {}

    private final DeltaLease member;
    private final LeaseName name;
    private final Area area;
    private final Time time;
    private final int self;
    private @Nullable Grant held;
    /** Our sector as we last tried to write it, for as long as a release is owed. */
    private volatile @Nullable Dblock owed;
    /** False while an earlier agent of this generation may have left something on disk. */
    private boolean known;
    /** The latest version for which we proposed ourselves, unless a grant has followed. */
    private long ungranted = -1;
    /** The versions since the last grant that a failed acquire won. Nobody held those. */
    private final Set<Long> unheld = new HashSet<>();

    PaxosLease(DeltaLease member, LeaseName name, Area area, Time time) {
        this.member = member;
        this.name = name;
        this.area = area;
        this.time = time;
        this.self = member.place().hostId();
    }

    /**
     * Acquires it, without waiting for a holder to let go or to die. Under contention it backs off, for 24 s at the very most.
     * A failure can leave the outcome open. It then tries a release; if that fails too, {@link #owesRelease} is true.
     *
     * @param demandedVersion the version after which nobody may have held it. The grant's is one more, unless failed tries used some up
     * @throws LeaseException HELD names the holder
     */
    public synchronized Grant acquire(boolean shared, OptionalLong demandedVersion)
            throws LeaseException, InterruptedException {
        member.requireCurrent();
        if (held != null) {
            throw refusal(new DiskHost(self, member.place().nameOnDisk(), member.generation(), "live"), held.shared());
        }
        if (owed != null) {
            release();
        }
        try {
            Votes votes = win(shared, demandedVersion);
            if (shared) {
                vote(requireNonNull(owed).releasedSharing(member.generation()));
                freeLeader(votes.leader().version());
            } else {
                clearSharers(votes);
            }
            member.requireCurrent();
            ungranted = -1;
            unheld.clear();
            held = new Grant(votes.leader().version(), shared);
            return held;
        } catch (LeaseException | InterruptedException e) {
            try {
                if (owed != null) {
                    release();
                }
            } catch (LeaseException also) {
                e.addSuppressed(also);
            }
            area.close();
            throw e;
        }
    }

    /**
     * Gives up whatever this host has of the lease: a grant, an open outcome, or what an earlier agent of this generation left.
     * Safe to repeat, and to be repeated until it succeeds. Once the generation is over it writes nothing.
     */
    public synchronized void release() throws LeaseException, InterruptedException {
        held = null;
        try {
            if (member.current() && (owed != null || !known) && self <= area.layout().hosts) {
                // Goes by the disk: the area may have been damaged or made anew, and an old ballot must not be written
                // into that.
                area.awaitWrites();
                Dblock last = Area.untorn(() -> {
                    byte[] bytes = area.readAll();
                    area.checked(Leader.read(bytes, 0), 0);
                    return Votes.block(area, bytes, Votes.sectorOf(self) * Leader.BYTES, self);
                });
                if (!last.equals(Dblock.EMPTY)) {
                    vote(last.releasedSharing(0));
                    freeLeader(last.version());
                }
            }
            owed = null;
            known = true;
        } finally {
            area.close();
        }
    }

    /** Others may be kept out until {@link #release} succeeds: it is held, or an acquire or a release failed midway. Never waits. */
    public boolean owesRelease() {
        return owed != null;
    }

    /** Who holds it, by the rules of an acquire. Only reads. */
    public synchronized Status status() throws LeaseException, InterruptedException {
        try {
            Votes votes = Votes.read(area);
            Optional<DiskHost> owner = owner(votes);
            List<DiskHost> sharers = sharers(votes);
            return new Status(
                    votes.leader().version(),
                    !sharers.isEmpty(),
                    sharers.isEmpty() ? owner.stream().toList() : sharers);
        } finally {
            if (held == null) {
                area.close();
            }
        }
    }

    void closeFile() {
        area.close();
    }

    /** Runs ballots until the leader names us, and returns that leader with the sectors as read since our proposal. */
    private Votes win(boolean shared, OptionalLong demanded) throws LeaseException, InterruptedException {
        // Only a proposal made in this call wins. An earlier one was marked as released, and others may have gone by
        // that.
        long proposedFor = -1;
        int shortHolds = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Votes votes = Votes.read(area);
            Leader leader = votes.leader();
            if (self > leader.hosts()) {
                throw area.invalid("it is for " + leader.hosts() + " hosts, and this one has host id " + self);
            }
            if (leader.version() == proposedFor && isOurs(leader)) {
                return votes;
            }
            if (leader.version() == ungranted && leader.owner().is(self, member.generation())) {
                unheld.add(ungranted);
            }
            long version = votes.nextVersion();
            if (demanded.isPresent() && !isUnheldBetween(demanded.getAsLong(), version)) {
                throw new LeaseException(
                        Kind.VERSION,
                        "Lease %s has version %d and not %d, so it has changed hands meanwhile."
                                .formatted(name, version - 1, demanded.getAsLong()));
            }
            boolean oursBefore =
                    leader.owner().hostId() == self && leader.owner().generation() <= member.generation();
            Optional<DiskHost> owner = oursBefore ? Optional.empty() : owner(votes);
            if (owner.isPresent()) {
                if (!shared || !leader.shortHold() || shortHolds++ == SHORT_HOLD_RETRIES) {
                    throw refusal(owner.get(), leader.shortHold());
                }
                time.sleep(time.upTo(BACK_OFF));
                continue;
            }
            if (!shared) {
                // A ballot would end the same way, and raise the version each time.
                refuseIfShared(votes);
            }

            long ballot = votes.nextBallot(self);
            Dblock before = votes.of(self);
            // What we proposed for this version stays: it may have been chosen, with our write of the leader still to
            // land.
            vote(
                    before.proposes(version)
                            ? new Dblock(ballot, before.accepted(), before.proposal(), version, false, 0)
                            : new Dblock(ballot, 0, Owner.NOBODY, version, false, 0));
            votes = Votes.read(area);
            if (!votes.outbid(version, ballot)) {
                Optional<Owner> earlier = votes.proposal(version);
                Owner proposal = earlier.orElseGet(this::now);
                if (earlier.isEmpty()) {
                    proposedFor = version;
                    ungranted = version;
                }
                vote(new Dblock(ballot, ballot, proposal, version, false, 0));
                votes = Votes.read(area);
                if (!votes.outbid(version, ballot)) {
                    Leader decided = leader.decided(
                            version, proposal, now(), proposal.hostId() == self ? shared : leader.shortHold());
                    write(0, decided::sector);
                    if (proposedFor == version && isOurs(decided)) {
                        return new Votes(decided, votes.blocks());
                    }
                    continue;
                }
            }
            time.sleep(time.upTo(BACK_OFF));
        }
        throw new LeaseException(Kind.HELD, "Other hosts keep contending for lease " + name + ".");
    }

    /** That a leader names this host is not enough: another of its workloads may have had that version. */
    private boolean isUnheldBetween(long demanded, long next) {
        return demanded < next && LongStream.range(demanded + 1, next).allMatch(unheld::contains);
    }

    private Optional<DiskHost> owner(Votes votes) throws LeaseException, InterruptedException {
        Leader leader = votes.leader();
        Owner owner = leader.owner();
        // Nobody begins a ballot for a later version until this one is over.
        if (owner.free() || votes.latestBegun() > leader.version()) {
            return Optional.empty();
        }
        Optional<DiskHost> host = member.survivor(owner.hostId(), owner.generation());
        // An owner does not free a leader that another host wrote for it. Its sector must be read after the leader was.
        boolean released = host.isPresent()
                && leader.writer().hostId() != owner.hostId()
                && Votes.readBlock(area, host.get().hostId()).released();
        return released ? Optional.empty() : host;
    }

    private List<DiskHost> sharers(Votes votes) throws LeaseException, InterruptedException {
        List<DiskHost> alive = new ArrayList<>();
        for (int id : votes.sharers()) {
            member.survivor(id, votes.of(id).sharedIn()).ifPresent(alive::add);
        }
        return alive;
    }

    private void refuseIfShared(Votes votes) throws LeaseException, InterruptedException {
        for (DiskHost sharer : sharers(votes)) {
            if (sharer.hostId() != self) {
                throw refusal(sharer, true);
            }
        }
    }

    private void clearSharers(Votes votes) throws LeaseException, InterruptedException {
        refuseIfShared(votes);
        for (int id : votes.sharers()) {
            if (id != self && Votes.readBlock(area, id).equals(votes.of(id))) {
                write(Votes.sectorOf(id), byte[]::new);
            }
        }
    }

    /** Only a leader that we wrote: over another's, our write could cover a newer one, and our released sector is enough. */
    private void freeLeader(long version) throws LeaseException, InterruptedException {
        Leader leader = area.readLeader(0);
        if (leader.writer().hostId() == self && leader.version() <= version && isOurs(leader)) {
            write(0, leader.decided(leader.version(), leader.owner().at(0), now(), false)::sector);
        }
    }

    private void vote(Dblock block) throws LeaseException, InterruptedException {
        owed = block;
        write(Votes.sectorOf(self), block::sector);
    }

    private void write(int sector, IntFunction<byte[]> record) throws LeaseException, InterruptedException {
        member.requireCurrent();
        area.write(sector, record);
    }

    private boolean isOurs(Leader leader) {
        return !leader.owner().free() && leader.owner().is(self, member.generation());
    }

    private Owner now() {
        return new Owner(self, member.generation(), time.timestamp());
    }

    private LeaseException refusal(DiskHost holder, boolean shared) {
        String doubt = holder.state().equals("live") ? "" : ", which is not yet known to be dead";
        return new LeaseException(
                Kind.HELD,
                "Lease %s is held%s by %s (host id %d)%s."
                        .formatted(name, shared ? " shared" : "", holder.name(), holder.hostId(), doubt));
    }
}
