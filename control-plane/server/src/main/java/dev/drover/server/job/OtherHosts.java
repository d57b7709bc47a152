package dev.drover.server.job;

import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's slots on its hosts other than the first.
 *
 * @param gatherBy while it has only some of its slots, when it gives those back. So two such jobs cannot hold each other up
 * @param leftovers those of an attempt that is over, which are held until they are known to be empty
 */
public record OtherHosts(List<Mate> mates, @Nullable Instant gatherBy, List<Placement> leftovers) {
    static final OtherHosts NONE = new OtherHosts(List.of(), null, List.of());

    public record Mate(Placement placement, boolean started, Directive directive) {}

    /** Why the next attempt must wait. */
    @Nullable
    String reason() {
        return leftovers.isEmpty()
                ? null
                : "waiting until its last attempt is known to be gone from "
                        + leftovers.get(0).host();
    }

    OtherHosts withLeftover(Placement placement) {
        return new OtherHosts(
                mates,
                gatherBy,
                Stream.concat(leftovers.stream(), Stream.of(placement)).toList());
    }

    boolean isReady() {
        return mates.stream().allMatch(Mate::started);
    }

    Optional<Mate> on(String host) {
        return mates.stream()
                .filter(mate -> mate.placement().host().equals(host))
                .findFirst();
    }

    OtherHosts with(Mate mate, @Nullable Instant deadline) {
        return new OtherHosts(
                on(mate.placement().host()).isEmpty()
                        ? Stream.concat(mates.stream(), Stream.of(mate)).toList()
                        : mates.stream()
                                .map(old -> old.placement().equals(mate.placement()) ? mate : old)
                                .toList(),
                deadline,
                leftovers);
    }

    OtherHosts complete() {
        return new OtherHosts(mates, null, leftovers);
    }

    OtherHosts without(Placement placement) {
        return new OtherHosts(
                mates.stream()
                        .filter(mate -> !mate.placement().equals(placement))
                        .toList(),
                gatherBy,
                leftovers.stream().filter(left -> !left.equals(placement)).toList());
    }

    /** Slots that were only gathered have had no order, so nothing is left on them. */
    OtherHosts dismissed() {
        return new OtherHosts(
                List.of(),
                null,
                gatherBy != null
                        ? leftovers
                        : Stream.concat(leftovers.stream(), mates.stream().map(Mate::placement))
                                .toList());
    }
}
