package dev.drover.server.pool;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.pool.PoolSpec;
import dev.drover.server.dispatch.PoolCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's pools, such as licences. It has the last word on them, and grants a workload all that it asks or nothing.
 *
 * @param revision rises when a count changes
 * @param holders by the address of the work
 */
public record Pools(long revision, NavigableMap<String, Long> counts, NavigableMap<String, Holding> holders)
        implements State, PoolCommand.Receiver {
    public static final Pools NONE = new Pools(0, new TreeMap<>(), new TreeMap<>());

    private static final int MOST = 1000;

    public record Holding(Workload work, int attempt, Map<String, Long> counts) {
        private Mail notice() {
            return new Mail(Address.of(work), new PoolCommand.Held(work, attempt));
        }
    }

    public sealed interface Request extends Command.For<Pools> {}

    /** A count below what is taken stops nothing that runs. */
    public record Put(PoolSpec pool, boolean mustBeNew) implements Request {
        @Override
        public Decision decideFor(Pools pools, Instant now) {
            Long known = pools.counts.get(pool.name());
            // Job files name them in any case.
            Optional<String> alike = pools.counts.keySet().stream()
                    .filter(pool.name()::equalsIgnoreCase)
                    .findFirst();
            if (pool.count().equals(known)) {
                return Decision.NOTHING;
            } else if (alike.isPresent() && mustBeNew) {
                return Decision.refuse(
                        Refusal.Code.ALREADY_EXISTS,
                        "The resource " + alike.get() + " already exists.",
                        "Change it with drover resource set.");
            }
            return known == null && pools.counts.size() >= MOST
                    ? Decision.refuse(Refusal.Code.OVER_LIMIT, "There may be " + MOST + " pools.", "Delete some first.")
                    : Decision.record(new ResourceSet(pool.name(), pool.count(), now));
        }
    }

    public record Remove(String name) implements Request {
        @Override
        public Decision decideFor(Pools pools, Instant now) {
            return pools.holdersOf(name)
                    .findFirst()
                    .map(holder -> Decision.refuse(
                            Refusal.Code.IN_USE,
                            holder.work() + " has some of " + name + ".",
                            "Set its count to 0, and wait until its holders have ended."))
                    .orElse(
                            pools.counts.containsKey(name)
                                    ? Decision.record(new ResourceRemoved(name, now))
                                    : Decision.NOTHING);
        }
    }

    public sealed interface Change extends Event {
        Pools evolve(Pools pools);
    }

    public record ResourceSet(String name, long count, Instant at) implements Change {
        @Override
        public Pools evolve(Pools pools) {
            return new Pools(pools.revision + 1, SchedulingRules.with(pools.counts, name, count), pools.holders);
        }

        @Override
        public String why() {
            return name;
        }
    }

    public record ResourceRemoved(String name, Instant at) implements Change {
        @Override
        public Pools evolve(Pools pools) {
            return new Pools(pools.revision + 1, SchedulingRules.with(pools.counts, name, null), pools.holders);
        }

        @Override
        public String why() {
            return name;
        }
    }

    /** With no holding, it has been given back. */
    public record HolderChanged(Workload work, @Nullable Holding holding, Instant at) implements Change {
        @Override
        public Pools evolve(Pools pools) {
            return new Pools(
                    pools.revision,
                    pools.counts,
                    SchedulingRules.with(pools.holders, Address.of(work).toString(), holding));
        }

        @Override
        public boolean isNews() {
            return false;
        }
    }

    @Override
    public Decision take(PoolCommand.Take take, Instant now) {
        Holding known = holders.get(Address.of(take.work()).toString());
        if (known != null && known.attempt() >= take.attempt()) {
            return Decision.send(known.notice());
        }
        List<String> lacking = take.counts().keySet().stream()
                .filter(name -> used(name)
                                - (known == null ? 0 : known.counts().getOrDefault(name, 0L))
                                + take.counts().getOrDefault(name, 0L)
                        > counts.getOrDefault(name, 0L))
                .toList();
        if (!lacking.isEmpty() && !take.running()) {
            // The scheduler took them for free, so a holder's word that it is done may have been lost. The work asks
            // again.
            return Decision.send(lacking.stream()
                    .flatMap(this::holdersOf)
                    .distinct()
                    .map(Holding::notice)
                    .toArray(Mail[]::new));
        }
        Holding holding = new Holding(take.work(), take.attempt(), take.counts());
        return Decision.record(new HolderChanged(take.work(), holding, now)).andSend(holding.notice());
    }

    @Override
    public Decision giveBack(PoolCommand.GiveBack back, Instant now) {
        Holding known = holders.get(Address.of(back.work()).toString());
        return known == null || known.attempt() > back.attempt()
                ? Decision.NOTHING
                : Decision.record(new HolderChanged(back.work(), null, now));
    }

    public Stream<Holding> holdersOf(String name) {
        return holders.values().stream().filter(holding -> holding.counts().containsKey(name));
    }

    public long used(String name) {
        return holdersOf(name)
                .mapToLong(holding -> holding.counts().getOrDefault(name, 0L))
                .sum();
    }

    /** What new work asks of each host, and of the pools. Either is absent if it is nothing. */
    public record Split(
            @Nullable Map<String, Long> ofHosts, @Nullable Map<String, Long> ofPools) {}

    /** Refuses what could never be granted. */
    public Split split(@Nullable Map<String, Long> resources, @Nullable Map<String, Long> pools) {
        Map<String, Long> ofHosts = new TreeMap<>();
        Map<String, Long> ofPools = new TreeMap<>(requireNonNullElse(pools, Map.of()));
        requireNonNullElse(resources, Map.<String, Long>of())
                .forEach((name, count) -> (counts.containsKey(name) ? ofPools : ofHosts).merge(name, count, Long::sum));
        ofPools.forEach((name, count) -> {
            Checks.require(
                    counts.containsKey(name),
                    "There is no licence or other pool named '" + name + "'.",
                    "See drover resource list.");
            // A count of 0 is how an operator says that a licence server is away.
            long most = counts.getOrDefault(name, 0L);
            Checks.require(
                    most == 0 || count <= most,
                    "There are only " + most + " of " + name + " in all.",
                    "Ask for fewer.");
        });
        return new Split(ofHosts.isEmpty() ? null : ofHosts, ofPools.isEmpty() ? null : ofPools);
    }

    @Override
    public Pools evolve(Event event) {
        return ((Change) event).evolve(this);
    }

    @Override
    public List<PendingMessage> pending() {
        return Stream.concat(
                        Stream.of(PendingMessage.toScheduler(new SchedulerCommand.PoolsChanged(revision, counts))),
                        holders.values().stream().map(holding -> PendingMessage.whenWoken(holding.notice())))
                .toList();
    }

    @Override
    public boolean needsWakingAfterFailover() {
        return !holders.isEmpty();
    }

    @Override
    public Summary summary() {
        return new Summary("pools", Address.POOLS.id(), null, "set", null, null);
    }
}
