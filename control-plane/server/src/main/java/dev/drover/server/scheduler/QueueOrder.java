package dev.drover.server.scheduler;

import dev.drover.server.dispatch.SchedulerCommand.Demand;
import dev.drover.server.dispatch.SchedulingRules;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One walk along the heads of the backlog: the highest queue first, then the user who has had the least for their share, then
 * that user's own order. A lane is weighed again after each of its heads, since that may have been placed.
 */
final class QueueOrder {
    private static final Comparator<Cursor> ORDER = Comparator.comparingInt((Cursor cursor) -> -cursor.rank())
            .thenComparingDouble(Cursor::standing)
            .thenComparing(Cursor::head, Backlog.OLDEST_FIRST);

    private final PriorityQueue<Cursor> cursors = new PriorityQueue<>(ORDER);
    private final Backlog backlog;
    private final SchedulingRules rules;
    private final ToDoubleFunction<String> standing;
    private @Nullable Demand last;

    private record Cursor(Demand head, int rank, double standing) {}

    QueueOrder(Backlog backlog, SchedulingRules rules, ToDoubleFunction<String> standing) {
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
        last = first == null ? null : first.head();
        return last;
    }

    /** The rest of the last head's lane is left out of this walk. */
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
        return new Cursor(
                head,
                rules.rank(head.shape().queue()),
                standing.applyAsDouble(head.shape().owner()));
    }
}
