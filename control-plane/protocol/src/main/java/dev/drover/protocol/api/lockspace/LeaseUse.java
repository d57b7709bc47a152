package dev.drover.protocol.api.lockspace;

import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A lease that a job or a VM holds from before it starts until all its processes are gone.
 *
 * @param lease {@code LOCKSPACE/NAME}
 * @param shared others may hold it shared at the same time
 * @param area filled in by the server, whatever was given
 */
public record LeaseUse(
        String lease, boolean shared, @Nullable LeaseArea area) {
    private static final int MOST = 8;

    public LeaseName name() {
        return LeaseName.parse(lease);
    }

    public static void check(@Nullable List<LeaseUse> uses) {
        if (uses != null) {
            Checks.require(
                    uses.size() <= MOST && uses.stream().allMatch(Objects::nonNull),
                    "leases must hold at most " + MOST + " leases.",
                    "Give each as {\"lease\": \"LOCKSPACE/NAME\"}.");
            Checks.require(
                    uses.stream().map(LeaseUse::name).distinct().count() == uses.size(),
                    "leases names one lease twice.",
                    "Name it once.");
        }
    }
}
