package dev.drover.server.scheduler;

import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One walk along the heads of the backlog: the highest queue first, then the account and the user who have had the least for their share, then
 * that user's own order. A {@link UserQueue} is weighed again after each of its heads, since that may have been placed.
 */
final class QueueOrder {
    private static final Comparator<Cursor> ORDER = Comparator.comparingInt((Cursor cursor) -> -cursor.rank())
            .thenComparing(Cursor::standing)
            .thenComparing(Cursor::head, Backlog.OLDEST_FIRST);

    private final PriorityQueue<Cursor> cursors = new PriorityQueue<>(ORDER);
    private final Backlog backlog;
    private final SchedulingRules rules;
    private final Function<Demand, Standing> standing;

    private @Nullable Demand last;

    private record Cursor(Demand head, int rank, Standing standing) {}

    QueueOrder(Backlog backlog, SchedulingRules rules, Function<Demand, Standing> standing) {
        this.backlog = backlog;
        this.rules = rules;
        this.standing = standing;
        backlog.userQueues()
                .forEach(userQueue -> cursors.add(at(backlog.heads(userQueue).first())));
    }

    @Nullable
    Demand next() {
        if (last != null) {
            NavigableSet<Demand> heads = backlog.heads(UserQueue.of(last.shape()));
            Demand following = heads.isEmpty() ? null : heads.higher(last);
            if (following != null) {
                cursors.add(at(following));
            }
        }

        Cursor first = cursors.poll();
        // What was placed for one user counts against the others of that account too.
        while (first != null && first.standing().isInAnAccount() && !cursors.isEmpty()) {
            Cursor weighed = at(first.head());
            if (ORDER.compare(weighed, cursors.element()) <= 0) {
                break;
            }
            cursors.add(weighed);
            first = cursors.poll();
        }
        last = first == null ? null : first.head();
        return last;
    }

    /** The rest of the last head's {@link UserQueue} is left out of this walk. */
    void skipUserQueue() {
        last = null;
    }

    List<Demand> first(int most) {
        return Stream.generate(this::next)
                .takeWhile(Objects::nonNull)
                .limit(most)
                .toList();
    }

    /** What goes before this demand if nobody's standing changes, up to so many. */
    List<Demand> aheadOf(Demand demand, int most) {
        Cursor own = at(demand);
        UserQueue userQueue = UserQueue.of(demand.shape());
        return first(most).stream()
                .flatMap(head -> backlog.of(head.shape()).stream()
                        .limit(most)
                        .takeWhile(other -> UserQueue.of(other.shape()).equals(userQueue)
                                ? Backlog.IN_TURN.compare(other, demand) < 0
                                : ORDER.compare(at(other), own) < 0))
                .limit(most)
                .toList();
    }

    private Cursor at(Demand head) {
        return new Cursor(head, rules.rank(head.shape().queues()), standing.apply(head));
    }
}
