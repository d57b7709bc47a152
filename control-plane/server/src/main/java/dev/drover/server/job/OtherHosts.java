package dev.drover.server.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Placement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's slots on its hosts other than the first.
 *
 * @param gatherBy while it has only some of its slots, when it gives those back. So two such jobs cannot hold each other up
 * @param leftovers those of an attempt that is over, which are held until they are known to be empty
 */
public record OtherHosts(
        @JsonProperty("mates") List<OtherHost> slots,
        @Nullable Instant gatherBy,
        List<Placement> leftovers) {
    static final OtherHosts NONE = new OtherHosts(List.of(), null, List.of());

    /** The contact is how the job's steps reach that host. */
    public record OtherHost(
            Placement placement,
            boolean started,
            Directive directive,
            @Nullable String stepContact,
            @Nullable Boolean suspended) {}

    int tasks() {
        return slots.stream()
                .mapToInt(otherHost -> otherHost.placement().grant().shape().tasksHere())
                .sum();
    }

    @Nullable
    Map<String, String> stepContacts() {
        Map<String, String> contacts = new TreeMap<>();
        slots.forEach(
                otherHost -> contacts.compute(otherHost.placement().host(), (host, none) -> otherHost.stepContact()));
        return contacts.isEmpty() ? null : contacts;
    }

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
                slots,
                gatherBy,
                Stream.concat(leftovers.stream(), Stream.of(placement)).toList());
    }

    boolean isReady() {
        return slots.stream().allMatch(OtherHost::started);
    }

    Optional<OtherHost> on(String host) {
        return slots.stream()
                .filter(otherHost -> otherHost.placement().host().equals(host))
                .findFirst();
    }

    OtherHosts with(OtherHost otherHost, @Nullable Instant deadline) {
        return new OtherHosts(
                on(otherHost.placement().host()).isEmpty()
                        ? Stream.concat(slots.stream(), Stream.of(otherHost)).toList()
                        : slots.stream()
                                .map(old -> old.placement().equals(otherHost.placement()) ? otherHost : old)
                                .toList(),
                deadline,
                leftovers);
    }

    OtherHosts complete() {
        return new OtherHosts(slots, null, leftovers);
    }

    OtherHosts without(Placement placement) {
        return new OtherHosts(
                slots.stream()
                        .filter(otherHost -> !otherHost.placement().equals(placement))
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
                        : Stream.concat(leftovers.stream(), slots.stream().map(OtherHost::placement))
                                .toList());
    }
}
