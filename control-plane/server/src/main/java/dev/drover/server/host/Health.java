package dev.drover.server.host;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.drover.protocol.Workload;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Summary;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A host's recent failures to launch work. Jobs and VMs are counted apart, so that a broken libvirt keeps no job away.
 * Three in a row set it aside for a minute; each time that it is tried again, one more doubles that.
 *
 * @param owners those for whose jobs it lacks an account or a path. It goes on serving the others, so no user can take it from them
 * @param retriedAt when it was last given such a user's jobs again. What was seen before then is old news
 */
public record Health(
        NavigableMap<Workload.Kind, Streak> streaks,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) NavigableMap<String, Lack> owners,
        @Nullable Instant retriedAt) {
    static final Health SOUND = new Health(new TreeMap<>(), new TreeMap<>(), null);

    private static final int FAULTS_IN_A_ROW = 3;
    private static final Duration FIRST_SPELL = Duration.ofMinutes(1);
    private static final int MOST_DOUBLINGS = 5;
    private static final Duration OWNERS_SPELL = Duration.ofMinutes(5);
    private static final int MOST_OWNERS_NAMED = 3;

    /** A launch is known to be sound only when its work ends, which may be never, so old faults must lapse. */
    private static final Duration MEMORY = Duration.ofHours(1);

    /** The claim, the words and the time are those of its latest fault. */
    public record Streak(
            int faults,
            long claim,
            String why,
            Instant at,
            @Nullable Instant asideUntil) {
        Streak asideUntil(@Nullable Instant until) {
            return new Streak(faults, claim, why, at, until);
        }
    }

    public record Lack(String why, Instant asideUntil) {}

    public Health {
        streaks = Collections.unmodifiableNavigableMap(streaks);
        owners = Collections.unmodifiableNavigableMap(requireNonNullElse(owners, Collections.emptyNavigableMap()));
    }

    Decision hear(LedgerCommand.Lacks lacks, Instant now) {
        return owners.containsKey(lacks.owner())
                        || (retriedAt != null && !lacks.seenAt().isAfter(retriedAt))
                ? Decision.NOTHING
                : Decision.record(
                        new HostEvent.SetAsideForOwner(lacks.owner(), lacks.why(), now.plus(OWNERS_SPELL), now));
    }

    private Decision retryOwners(Predicate<Lack> due, Instant now) {
        return Decision.record(owners.entrySet().stream()
                .filter(owner -> due.test(owner.getValue()))
                .map(owner -> new HostEvent.RetriedForOwner(owner.getKey(), now))
                .toArray(Event[]::new));
    }

    Decision hear(Grant grant, Launch launch, Instant now) {
        Workload.Kind kind = grant.shape().kind();
        Streak last = streaks.get(kind);
        if (last != null && last.asideUntil() != null) {
            return Decision.NOTHING;
        }
        if (launch.fault() == null) {
            return last != null && grant.claim() > last.claim()
                    ? Decision.record(new HostEvent.Recovered(kind, now))
                    : Decision.NOTHING;
        }
        int faults = last == null || now.isAfter(last.at().plus(MEMORY)) ? 1 : last.faults() + 1;
        Decision failed = Decision.record(new HostEvent.LaunchFailed(kind, faults, grant.claim(), launch.fault(), now));
        if (faults < FAULTS_IN_A_ROW) {
            return failed;
        }
        Duration spell = FIRST_SPELL.multipliedBy(1L << Math.min(faults - FAULTS_IN_A_ROW, MOST_DOUBLINGS));
        return failed.and(Decision.record(new HostEvent.SetAside(kind, now.plus(spell), now)));
    }

    Decision atAlarm(Instant now) {
        return Decision.record(streaks.entrySet().stream()
                        .filter(streak -> Deadlines.hasPassed(streak.getValue().asideUntil(), now))
                        .map(streak -> new HostEvent.Retried(streak.getKey(), now))
                        .toArray(Event[]::new))
                .and(retryOwners(lack -> Deadlines.hasPassed(lack.asideUntil(), now), now));
    }

    /** An operator says that it is mended. */
    Decision resume(Instant now) {
        return Decision.record(streaks.keySet().stream()
                        .map(kind -> new HostEvent.Recovered(kind, now))
                        .toArray(Event[]::new))
                .and(retryOwners(lack -> true, now));
    }

    @Nullable
    Instant alarm() {
        return Deadlines.earliest(Stream.concat(
                        streaks.values().stream().map(Streak::asideUntil),
                        owners.values().stream().map(Lack::asideUntil))
                .toArray(Instant[]::new));
    }

    List<Workload.Kind> setAside() {
        return streaks.keySet().stream()
                .filter(kind -> of(kind).asideUntil() != null)
                .toList();
    }

    /** The kinds of work that it is kept from, for more than one user. What one user alone finds missing may be that user's doing. */
    List<String> failing() {
        return Stream.concat(setAside().stream(), owners.size() < 2 ? Stream.empty() : Stream.of(Workload.Kind.JOB))
                .distinct()
                .map(kind -> kind.name().toLowerCase(Locale.ROOT))
                .toList();
    }

    public @Nullable String reason() {
        Stream<String> forOwners = owners.entrySet().stream()
                .limit(MOST_OWNERS_NAMED)
                .map(owner -> "given no jobs of " + owner.getKey() + " until "
                        + owner.getValue().asideUntil() + ", as "
                        + owner.getValue().why());
        Stream<String> forAll = setAside().stream()
                .map(kind ->
                        "given no " + (kind == Workload.Kind.JOB ? "jobs" : "VMs") + " until " + of(kind).asideUntil()
                                + ", as " + of(kind).faults() + " launches in a row failed: " + of(kind).why());
        return Stream.concat(forAll, forOwners).reduce(Summary::reason).orElse(null);
    }

    Streak of(Workload.Kind kind) {
        return requireNonNull(streaks.get(kind));
    }

    Health with(Workload.Kind kind, @Nullable Streak streak) {
        NavigableMap<Workload.Kind, Streak> next = new TreeMap<>(streaks);
        next.compute(kind, (same, old) -> streak);
        return new Health(next, owners, retriedAt);
    }

    Health lacking(String owner, Lack lack) {
        NavigableMap<String, Lack> next = new TreeMap<>(owners);
        next.put(owner, lack);
        return new Health(streaks, next, retriedAt);
    }

    Health retriedFor(String owner, Instant at) {
        NavigableMap<String, Lack> next = new TreeMap<>(owners);
        next.remove(owner);
        return new Health(streaks, next, at);
    }
}
