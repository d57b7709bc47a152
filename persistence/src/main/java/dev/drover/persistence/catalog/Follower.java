package dev.drover.persistence.catalog;

import java.time.Instant;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Acts on changes in the transaction that puts them in the catalog, and so once for each. It is not told of a rebuild's events. */
public interface Follower<S> {

    /** The reason is that in the feed. */
    record Change<S>(
            String actor,
            S before,
            S after,
            Instant at,
            @Nullable String reason) {}

    /** It is asked of every event, so it must be quick. */
    boolean minds(Change<S> change);

    /** Is given those that it minds, in order. If it throws, the catalog stands still. */
    void follow(Handle handle, List<Change<S>> changes);

    /** Each is given the changes that it minds. */
    default Follower<S> and(Follower<S> other) {
        List<Follower<S>> both = List.of(this, other);
        return new Follower<>() {
            @Override
            public boolean minds(Change<S> change) {
                return both.get(0).minds(change) || other.minds(change);
            }

            @Override
            public void follow(Handle handle, List<Change<S>> changes) {
                both.forEach(each ->
                        each.follow(handle, changes.stream().filter(each::minds).toList()));
            }
        };
    }
}
