package dev.drover.server.host;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.drover.protocol.Resources;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The shares of a host that are set aside, by slot number. Each restore from a backup starts a new era of claims, above
 * any that the backup does not know of.
 */
public record Ledger(
        long lastClaim,
        SortedMap<Integer, Grant> grants,
        SortedMap<Integer, Instant> since,
        @Nullable ForgottenClaims forgotten,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) SortedMap<Integer, Walltime> walltimes) {
    static final Ledger EMPTY = new Ledger(0, new TreeMap<>(), new TreeMap<>(), null, new TreeMap<>());

    /** Bounds a ledger's size, however small the requests. */
    private static final int MOST_SLOTS = 4096;

    private static final long CLAIMS_AN_ERA = 100_000_000_000L;

    /** That of a job, if it is no longer the one in its grant. */
    public record Walltime(long serial, long seconds) {}

    public Ledger {
        walltimes = Collections.unmodifiableSortedMap(requireNonNullElse(walltimes, Collections.emptySortedMap()));
        grants = Collections.unmodifiableSortedMap(grants);
        since = Collections.unmodifiableSortedMap(since);
    }

    /** The grants, and the work that was found running after a restore. */
    public Stream<Grant> all() {
        return Stream.concat(grants.values().stream(), strays().stream());
    }

    List<Grant> strays() {
        return forgotten == null ? List.of() : forgotten.strays();
    }

    boolean isEmpty() {
        return grants.isEmpty() && strays().isEmpty();
    }

    public Resources allocated(HostAttributes host) {
        return all().map(grant -> host.charge(grant.shape())).reduce(Resources.NONE, Resources::plus);
    }

    List<Occupant> occupants() {
        return all().map(grant -> new Occupant(
                        grant.ticket(),
                        shapeOf(grant),
                        grant.slot(),
                        grant.claim(),
                        holds(grant.slot(), grant.claim())
                                ? requireNonNull(since.get(grant.slot()))
                                : requireNonNull(forgotten).at()))
                .toList();
    }

    private PlacementRequest shapeOf(Grant grant) {
        Walltime changed = walltimes.get(grant.slot());
        return changed == null || !holds(grant.slot(), grant.claim())
                ? grant.shape()
                : grant.shape().limitedTo(changed.seconds());
    }

    Decision hear(LedgerCommand.Extend extend, Instant now) {
        Walltime known = walltimes.get(extend.slot());
        return holds(extend.slot(), extend.claim()) && (known == null || known.serial() < extend.serial())
                ? Decision.record(new HostEvent.WalltimeChanged(
                        extend.slot(), new Walltime(extend.serial(), extend.walltimeSeconds()), now))
                : Decision.NOTHING;
    }

    Ledger with(int slot, @Nullable Walltime walltime) {
        SortedMap<Integer, Walltime> next = new TreeMap<>(walltimes);
        next.compute(slot, (same, old) -> walltime);
        return new Ledger(lastClaim, grants, since, forgotten, next);
    }

    public int lowestFreeSlot() {
        int slot = 1;
        for (int taken : grants.keySet()) {
            if (taken != slot) {
                break;
            }
            slot++;
        }
        return slot;
    }

    public static long eraOf(long claim) {
        return claim / CLAIMS_AN_ERA;
    }

    long era() {
        return eraOf(lastClaim);
    }

    Ledger inEra(long era) {
        return new Ledger(era * CLAIMS_AN_ERA, grants, since, forgotten, walltimes);
    }

    Ledger with(@Nullable ForgottenClaims next) {
        return new Ledger(lastClaim, grants, since, next, walltimes);
    }

    /** An earlier restore may not be over. */
    ForgottenClaims forgetting(Instant now) {
        return new ForgottenClaims(forgotten == null ? lastClaim : forgotten.afterClaim(), false, strays(), now);
    }

    /** Until then, it may have work that this ledger does not count. */
    boolean isHeard() {
        return forgotten == null || forgotten.heard();
    }

    ToAgent.@Nullable Restored restored() {
        return forgotten == null
                ? null
                : new ToAgent.Restored(
                        forgotten.afterClaim(),
                        era() * CLAIMS_AN_ERA,
                        isHeard() ? null : all().map(Grant::claim).toList());
    }

    Decision hear(String host, ToServer.SinceBackup news, Instant now) {
        if (forgotten == null) {
            return Decision.NOTHING;
        }
        List<Grant> running = news.running().stream()
                .filter(work -> isStray(work.attempt()))
                .limit(MOST_SLOTS)
                .map(work -> ForgottenClaims.stray(host, work))
                .toList();
        ForgottenClaims next = forgotten.with(running, news.complete());
        return forgotten.equals(next) ? Decision.NOTHING : Decision.record(new HostEvent.StraysChanged(next, now));
    }

    /** It was started between the backup and the restore, so it has no grant. */
    boolean isStray(Attempt attempt) {
        return isFromBeforeRestore(attempt.claim()) && !holds(attempt.slot(), attempt.claim());
    }

    boolean isFromBeforeRestore(long claim) {
        return eraOf(claim) < era();
    }

    boolean isFull() {
        return grants.size() >= MOST_SLOTS;
    }

    Optional<Grant> grantOf(Ticket ticket) {
        return grants.values().stream()
                .filter(grant -> grant.ticket().equals(ticket))
                .findAny();
    }

    boolean holds(int slot, long claim) {
        Grant grant = grants.get(slot);
        return grant != null && grant.claim() == claim;
    }

    Ledger with(Grant grant, Instant at) {
        SortedMap<Integer, Instant> times = new TreeMap<>(since);
        times.put(grant.slot(), at);
        SortedMap<Integer, Grant> next = new TreeMap<>(grants);
        next.put(grant.slot(), grant);
        return new Ledger(grant.claim(), next, times, forgotten, walltimes);
    }

    Ledger without(int slot) {
        SortedMap<Integer, Grant> next = new TreeMap<>(grants);
        next.remove(slot);
        SortedMap<Integer, Instant> times = new TreeMap<>(since);
        times.remove(slot);
        return new Ledger(lastClaim, next, times, forgotten, walltimes).with(slot, null);
    }
}
