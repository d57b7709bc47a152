package dev.drover.server.dispatch;

import dev.drover.protocol.api.JobSpec;
import dev.drover.protocol.api.LeaseUse;
import dev.drover.protocol.classad.Expression;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What work asks of a host beyond room.
 *
 * @param datastore a shared one, which must be marked with {@code datastoreId} once that is known
 * @param pack among hosts of equal rank it takes the fullest, and not the emptiest
 * @param group it shares a host with no other work of this group
 * @param notOn hosts that it is leaving, or has just failed to reach
 * @param diskBytes what a VM's disks may grow to */
public record Constraints(
        @Nullable String datastore,
        @Nullable String datastoreId,
        List<String> bridges,
        @Nullable Expression requirements,
        @Nullable Expression rank,
        boolean pack,
        @Nullable String group,
        List<String> notOn,
        List<LeaseUse> leases,
        @Nullable Long diskBytes) {
    public static final Constraints NONE =
            new Constraints(null, null, List.of(), null, null, false, null, List.of(), List.of(), null);

    static Constraints of(JobSpec spec) {
        return new Constraints(
                null,
                null,
                List.of(),
                parse(spec.requirements()),
                parse(spec.rank()),
                false,
                null,
                List.of(),
                spec.leaseUses(),
                null);
    }

    public static @Nullable Expression parse(@Nullable String text) {
        return text == null ? null : Expression.parse(text);
    }

    public List<String> lockspaces() {
        return leases.stream().map(use -> use.name().lockspace()).distinct().toList();
    }

    /** It is running already, so its leases are its own. */
    public boolean isMoving() {
        return !notOn.isEmpty();
    }
}
