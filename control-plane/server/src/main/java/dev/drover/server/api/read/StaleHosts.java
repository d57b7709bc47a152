package dev.drover.server.api.read;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.JobView;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.host.Staleness;
import dev.drover.server.job.JobId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The hosts whose work, slots and leases may not be as they were last reported. It is read once for a whole list. */
public record StaleHosts(Map<String, String> byHost, Map<String, String> byArray) {
    public static final StaleHosts NONE = new StaleHosts(Map.of(), Map.of());

    private static final Filter FILTER = new Filter(
            Address.Type.HOST.toString(),
            Staleness.STATES.stream().map(Object::toString).toList(),
            null,
            null);

    /** An index finds them, so this costs next to nothing while all are up. */
    public static CompletableFuture<StaleHosts> read(Lists lists) {
        return lists.all(FILTER).thenCombine(lists.damagedHosts(), StaleHosts::of);
    }

    /** The same, for a caller that has just read the catalog, and need not wait for it again. */
    public static CompletableFuture<StaleHosts> readAfterList(Lists lists) {
        return lists.allAsTheyStand(FILTER).thenCombine(lists.damagedHosts(), StaleHosts::of);
    }

    private static StaleHosts of(List<State> hosts, List<String> damaged) {
        StaleHosts stale = new StaleHosts(new HashMap<>(), new HashMap<>());
        damaged.forEach(host -> stale.byHost.put(host, Staleness.damaged(host)));
        for (State state : hosts) {
            Host host = (Host) state;
            String why = requireNonNull(Staleness.of(host));
            stale.byHost.put(host.name(), why);
            for (Grant grant : host.ledger().all().toList()) {
                JobId id = JobId.parse(grant.ticket().workload().id());
                if (id.index() != null) {
                    stale.byArray.putIfAbsent(id.number(), why);
                }
            }
        }
        return stale;
    }

    @Nullable
    public String ofHost(String host) {
        return byHost.get(host);
    }

    @Nullable
    public String ofJob(Location job) {
        for (String host : job.hosts()) {
            if (byHost.containsKey(host)) {
                return byHost.get(host);
            }
        }
        return job.array() == null ? null : byArray.get(job.array());
    }

    /** What a job's state rests on: the hosts where it has a slot, or for an array that has begun, its members. */
    public record Location(List<String> hosts, @Nullable String array) {
        public static final Location NOWHERE = new Location(List.of(), null);

        public static Location of(JobView job) {
            if (job.state().isFinal() || job.state() == JobState.QUEUED) {
                return NOWHERE;
            } else if (job.counts() != null) {
                return new Location(List.of(), job.id());
            }
            return job.host() == null
                    ? NOWHERE
                    : new Location(requireNonNullElse(job.hosts(), List.of(job.host())), null);
        }
    }
}
