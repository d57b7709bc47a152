package dev.drover.persistence.catalog;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the catalog folds events into an actor's state {@code S}: with the functions that the actor itself uses. */
public interface Projection<S> {

    /** The state that was stored for the actor, or the one that it has before its first event. */
    S restore(String actor, @Nullable String stored);

    Step<S> evolve(S state, String manifest, String event);

    Listed listed(String actor, S state);

    /** The event is absent for mere bookkeeping, which stays out of the feed. */
    record Step<S>(S state, Instant at, @Nullable FeedEvent event, List<Spent> spent) {}
}
