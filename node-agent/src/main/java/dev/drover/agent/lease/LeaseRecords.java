package dev.drover.agent.lease;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.sanlock.LeaseException;
import dev.drover.agent.sanlock.Sanlock;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one {@link HeldLeases} has, or may have, on disk, and its record of that. Only its lane acquires and releases. */
final class LeaseRecords {
    private static final Logger LOG = LoggerFactory.getLogger(LeaseRecords.class);
    private static final long RETRY_MILLIS = 500;

    /** @param generation absent for one that was over before this agent began */
    record LeaseClaim(LeaseUse use, @Nullable Generation generation, long version) {
        Generation.@Nullable End end() {
            return generation == null
                    ? new Generation.End(
                            "its host is no longer in lockspace " + use.name().lockspace(), false, 0)
                    : generation.end();
        }
    }

    private final String key;
    private final Attempt attempt;
    private final LeaseServices services;
    private final Leases leases;
    private final Map<String, Long> demanded = new ConcurrentHashMap<>();
    private volatile List<LeaseClaim> records = List.of();
    private volatile boolean inherited;

    LeaseRecords(String key, Attempt attempt, LeaseServices services, Leases leases) {
        this.key = key;
        this.attempt = attempt;
        this.services = services;
        this.leases = leases;
    }

    void inherit(List<LeaseClaim> found, Map<String, Long> versions) {
        inherited = true;
        records = found;
        demand(versions);
    }

    /** A version that it has won since takes the place of the one asked for. */
    void demand(Map<String, Long> versions) {
        versions.forEach(demanded::putIfAbsent);
    }

    boolean areHandedOver() {
        return !demanded.isEmpty();
    }

    /** Of the generations that are over, the one whose holders must die first. */
    Optional<Generation.End> end() {
        return records.stream()
                .flatMap(claim -> Stream.ofNullable(claim.end()))
                .min(Comparator.comparingLong(Generation.End::killAt));
    }

    List<Generation> generations() {
        return records.stream()
                .flatMap(claim -> Stream.ofNullable(claim.generation()))
                .distinct()
                .toList();
    }

    void save(boolean held, @Nullable Holder processes) throws IOException {
        List<LeaseStore.Part> parts = records.stream()
                .map(claim -> new LeaseStore.Part(
                        claim.use(), claim.generation() == null ? 0 : claim.generation().number, claim.version()))
                .toList();
        services.store()
                .save(new LeaseStore.Claim(
                        LeaseStore.VERSION, key, attempt, parts, held, Map.copyOf(demanded), processes));
    }

    void tryOnce(List<LeaseUse> uses) throws Leases.NotJoined, IOException, LeaseException, InterruptedException {
        List<LeaseClaim> next = new ArrayList<>();
        for (LeaseUse use : uses) {
            next.add(new LeaseClaim(use, leases.generationOf(use), 0));
        }
        records = List.copyOf(next);
        save(false, null);
        for (int i = 0; i < next.size(); i++) {
            LeaseUse use = next.get(i).use();
            Generation generation = requireNonNull(next.get(i).generation());
            long version = generation.acquire(key, attempt.workload(), use, demandOf(use, generation));
            next.set(i, new LeaseClaim(use, generation, version));
            demanded.computeIfPresent(use.lease(), (lease, before) -> version);
        }
        records = List.copyOf(next);
        save(true, null);
    }

    /** An earlier agent may have won the next version, and been killed before it could note that. */
    private OptionalLong demandOf(LeaseUse use, Generation generation) throws LeaseException, InterruptedException {
        Long version = demanded.get(use.lease());
        if (version != null && inherited) {
            Sanlock.LeaseInfo found = services.sanlock().inspectLease(use.name(), requireNonNull(use.area()));
            if (found.version() == version + 1
                    && found.ownerId() == generation.place.hostId()
                    && found.ownerGeneration() == generation.number) {
                version = found.version();
            }
        }
        return version == null ? OptionalLong.empty() : OptionalLong.of(version);
    }

    /** Returns once the holders are gone and nothing is left on disk. */
    void letGo() throws InterruptedException {
        for (Generation generation : generations()) {
            evict(generation);
        }
        try {
            if (!records.isEmpty()) {
                save(false, null);
            }
        } catch (IOException e) {
            // The next agent must not take them for held, whatever it then leaks.
            dropFile();
        }
        drop();
        dropFile();
    }

    private void evict(Generation generation) throws InterruptedException {
        while (true) {
            CompletableFuture<Boolean> departure = services.fence().nextDeparture();
            try {
                if (services.fence().evict(generation.place.lockspace(), key)) {
                    return;
                }
            } catch (IOException e) {
                if (generation.end() != null) {
                    return;
                }
            }
            Fence.await(departure);
        }
    }

    /** Goes on until each is released, or is void because its lockspace has failed. */
    void drop() throws InterruptedException {
        for (LeaseClaim claim : records) {
            for (int tries = 0; claim.generation() != null; tries++) {
                try {
                    claim.generation().release(key, claim.use());
                    break;
                } catch (LeaseException e) {
                    if (tries == 1) {
                        LOG.warn(
                                "Cannot release {} for {} yet: {}",
                                claim.use().lease(),
                                attempt.workload(),
                                e.getMessage());
                    }
                    Thread.sleep(RETRY_MILLIS);
                }
            }
        }
        records = List.of();
        if (demanded.isEmpty()) {
            dropFile();
        }
    }

    private void dropFile() {
        try {
            services.store().dropClaim(key);
        } catch (IOException e) {
            LOG.warn("Cannot remove the record of the leases of {}: {}", attempt.workload(), e.toString());
        }
    }
}
