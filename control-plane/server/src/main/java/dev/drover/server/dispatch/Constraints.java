package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.lockspace.LeaseUse;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What work asks of a host beyond room.
 *
 * @param datastore a shared one, which must be marked with {@code datastoreId} once that is known
 * @param pack among hosts of equal rank it takes the fullest, and not the emptiest
 * @param group it shares a host with no other work of this group
 * @param notOn hosts that a VM is leaving or has just failed to reach, or that could not start a job
 * @param diskBytes what a VM's disks may grow to
 * @param expressionsHash in a grant, it stands for the requirements and the rank, which can be long
 * @param pools what it takes from the cluster's pools, once for all its hosts
 * @param container it needs a host that runs those
 * @param abilities what else a VM needs of its host, in the words of {@link Abilities} */
@RecordBuilder
public record Constraints(
        @Nullable String datastore,
        @Nullable String datastoreId,
        List<String> bridges,
        @Nullable String requirements,
        @Nullable String rank,
        boolean pack,
        @Nullable String group,
        List<String> notOn,
        List<LeaseUse> leases,
        @Nullable Long diskBytes,
        @Nullable Integer expressionsHash,
        @Nullable Map<String, Long> pools,
        @Nullable String reservation,
        @Nullable Boolean container,
        @Nullable List<String> abilities) {
    public static final Constraints NONE = new Constraints(
            null, null, List.of(), null, null, false, null, List.of(), List.of(), null, null, null, null, null, null);

    static Constraints of(JobSpec spec, List<String> notOn) {
        return new Constraints(
                null,
                null,
                List.of(),
                spec.requirements(),
                spec.rank(),
                false,
                null,
                notOn,
                spec.leaseUses(),
                null,
                null,
                spec.pools(),
                spec.reservation(),
                spec.container() == null ? null : true,
                null);
    }

    public int expressionCharacters() {
        return (requirements == null ? 0 : requirements.length()) + (rank == null ? 0 : rank.length());
    }

    Constraints withoutExpressions() {
        return ConstraintsBuilder.builder(this)
                .requirements(null)
                .rank(null)
                .expressionsHash(Objects.hash(requirements, rank))
                .build();
    }

    List<String> neededAbilities() {
        return requireNonNullElse(abilities, List.of());
    }

    public Map<String, Long> fromPools() {
        return requireNonNullElse(pools, Map.of());
    }

    public List<String> lockspaces() {
        return leases.stream().map(use -> use.name().lockspace()).distinct().toList();
    }
}
