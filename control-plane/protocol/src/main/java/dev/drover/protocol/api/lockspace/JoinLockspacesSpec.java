package dev.drover.protocol.api.lockspace;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lockspaces that a host is to join.
 *
 * @param async answer at once, and not when they are joined
 * @param hostId the id to have in each; by default the one that it had, or else the lowest that is free
 */
public record JoinLockspacesSpec(
        @Nullable List<String> names,
        boolean all,
        boolean async,
        @Nullable Integer hostId) {
    public JoinLockspacesSpec checked() {
        checkChoice(names, all);
        Checks.range("hostId", hostId, 1, 2000);
        return this;
    }

    static void checkChoice(@Nullable List<String> names, boolean all) {
        Checks.require(
                all == (names == null || names.isEmpty()),
                all ? "Both names and all are given." : "No lockspace is named.",
                "Give names, or all.");
        Checks.range("The number of names", names == null ? 0 : names.size(), 0, 1000);
        requireNonNullElse(names, List.<String>of()).forEach(name -> LeaseName.part("The lockspace's name", name));
    }
}
