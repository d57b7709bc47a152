package dev.drover.agent.sanlock;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A lease's area as one read showed it.
 *
 * @param blocks those that are not blank, by host id
 */
record Votes(Leader leader, SortedMap<Integer, Dblock> blocks) {
    static Votes read(Area area) throws LeaseException, InterruptedException {
        return Area.untorn(() -> parse(area, area.readAll()));
    }

    private static Votes parse(Area area, byte[] bytes) throws LeaseException, InterruptedException {
        Leader leader = area.checked(Leader.read(bytes, 0), 0);
        if (leader.hosts() < 1 || leader.hosts() > leader.maxHosts() || leader.hosts() > area.layout().hosts) {
            throw area.invalid("it is for " + leader.hosts() + " hosts, which does not fit its size");
        }
        SortedMap<Integer, Dblock> blocks = new TreeMap<>();
        for (int id = 1; id <= leader.hosts(); id++) {
            int at = sectorOf(id) * Leader.BYTES;
            if (!Dblock.blank(bytes, at)) {
                blocks.put(id, block(area, bytes, at, id));
            }
        }
        return new Votes(leader, blocks);
    }

    static Dblock readBlock(Area area, int hostId) throws LeaseException, InterruptedException {
        return Area.untorn(() -> block(area, area.readSector(sectorOf(hostId)), 0, hostId));
    }

    static Dblock block(Area area, byte[] bytes, int at, int hostId) throws LeaseException {
        return Dblock.read(bytes, at)
                .orElseThrow(() -> area.invalid("the ballot of host id " + hostId + " is corrupt (wrong checksum)"));
    }

    static int sectorOf(int hostId) {
        return hostId + 1;
    }

    Dblock of(int hostId) {
        return blocks.getOrDefault(hostId, Dblock.EMPTY);
    }

    /** The latest version for which anybody has begun a ballot. */
    long latestBegun() {
        return blocks.values().stream().mapToLong(Dblock::version).max().orElse(0);
    }

    /** The version to decide next. A slow host's write can set the leader back, and then the ballots know better. */
    long nextVersion() {
        return Math.max(leader.version() + 1, latestBegun());
    }

    long nextBallot(int hostId) {
        long highest = blocks.values().stream().mapToLong(Dblock::started).max().orElse(0);
        return highest == 0 ? hostId : (highest / leader.maxHosts() + 1) * leader.maxHosts() + hostId;
    }

    boolean outbid(long version, long ballot) {
        return blocks.values().stream()
                .anyMatch(
                        block -> block.version() > version || (block.version() == version && block.started() > ballot));
    }

    Optional<Owner> proposal(long version) {
        return blocks.values().stream()
                .filter(block -> block.proposes(version))
                .max(Comparator.comparingLong(Dblock::accepted))
                .map(Dblock::proposal);
    }

    List<Integer> sharers() {
        return blocks.keySet().stream().filter(id -> of(id).sharedIn() != 0).toList();
    }
}
