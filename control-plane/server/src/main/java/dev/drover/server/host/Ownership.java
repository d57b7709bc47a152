package dev.drover.server.host;

import dev.drover.protocol.Refusal;
import dev.drover.server.entity.Decision;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.assignment.Policies;
import java.time.Instant;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Whose a host is, and on what terms it takes work.
 *
 * @param terms rises whenever what it would take may have changed, which voids the scheduler's memory of refusals
 * @param adopted absent until the host has first consulted {@link Policies}, and it takes no work until then
 * @param relabelled set from a change of its labels until it has been told its policy for them
 * @param ownerPresent why its policy keeps it from taking work, while that is so
 */
public record Ownership(
        long terms,
        NavigableMap<String, String> labels,
        @Nullable Adopted adopted,
        @Nullable String ownerPresent,
        @Nullable Boolean relabelled) {
    static final Ownership NEW = new Ownership(0, new TreeMap<>(), null, null, null);

    private static final int MOST_LABELS = 64;

    public record Adopted(long revision, String target, Policy policy) {}

    public Ownership {
        labels = Collections.unmodifiableNavigableMap(labels);
    }

    boolean mustConsult() {
        return adopted == null || relabelled != null;
    }

    public Policy policy() {
        return adopted == null ? Policy.DEDICATED : adopted.policy();
    }

    Decision adopt(Policies.Adopt adopt, Instant now) {
        if (!adopt.labels().equals(labels) || (adopted != null && adopt.revision() < adopted.revision())) {
            return Decision.NOTHING;
        }
        Adopted offered = new Adopted(adopt.revision(), adopt.target(), adopt.policy());
        if (adopted == null
                || !adopted.target().equals(offered.target())
                || !adopted.policy().equals(offered.policy())) {
            return Decision.record(new HostEvent.PolicyChanged(offered, now));
        }
        // The revision is kept all the same, or a delayed older one could undo it.
        return offered.equals(adopted) && relabelled == null
                ? Decision.NOTHING
                : Decision.record(new HostEvent.PolicyConfirmed(adopt.revision(), now));
    }

    Decision label(HostCommand.Label change, Instant now) {
        NavigableMap<String, String> next = new TreeMap<>(labels);
        next.keySet().removeAll(change.remove());
        next.putAll(change.set());
        if (next.size() > MOST_LABELS) {
            return Decision.refuse(
                    Refusal.Code.OVER_LIMIT,
                    "The host would have more than " + MOST_LABELS + " labels.",
                    "Remove some first.");
        }
        return next.equals(labels) ? Decision.NOTHING : Decision.record(new HostEvent.Labelled(next, now));
    }

    Ownership with(Adopted next) {
        return new Ownership(terms + 1, labels, next, ownerPresent, null);
    }

    Ownership withLabels(NavigableMap<String, String> next) {
        return new Ownership(terms, next, adopted, ownerPresent, true);
    }

    Ownership withOwner(@Nullable String present) {
        return new Ownership(terms + 1, labels, adopted, present, relabelled);
    }
}
