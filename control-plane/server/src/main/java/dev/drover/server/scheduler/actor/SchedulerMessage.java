package dev.drover.server.scheduler.actor;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.account.AccountUse;
import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.protocol.api.scheduler.WhyView;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.runtime.Message;
import dev.drover.server.scheduler.Forecast;
import dev.drover.server.scheduler.QueueTotals;
import java.util.List;
import java.util.Map;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** What the scheduler is asked by the API, and its answers. */
public sealed interface SchedulerMessage extends Message {
    /** Asks for the totals. */
    record Count(ActorRef<Counted> replyTo) implements SchedulerMessage {}

    record Counted(SchedulerView view, QueueTotals totals) implements SchedulerMessage {}

    record FindUnplaceable(ActorRef<Unplaceable> replyTo) implements SchedulerMessage {}

    record Unplaceable(List<Workload> work) implements SchedulerMessage {}

    record CountAccounts(ActorRef<AccountsCounted> replyTo) implements SchedulerMessage {}

    record AccountsCounted(Map<String, AccountUse> byName) implements SchedulerMessage {}

    record CheckReservations(ActorRef<ReservationsChecked> replyTo) implements SchedulerMessage {}

    record ReservationsChecked(Map<String, List<Workload>> conflicts) implements SchedulerMessage {}

    /** Asks why work waits. With no workload, it is any of that shape. */
    record Describe(@Nullable Workload workload, PlacementRequest shape, Depth depth, ActorRef<Description> replyTo)
            implements SchedulerMessage {}

    enum Depth {
        /** Say nothing unless no host could ever take it. */
        IF_HOPELESS,
        BRIEF,
        WHOLE
    }

    record Description(@Nullable String whyWaiting, List<WhyView.Ruling> rulings, Forecast forecast, boolean full)
            implements SchedulerMessage {}

    /** Messages may have been lost wholesale, so the catalog must be read again. */
    record ReloadCatalog() implements SchedulerMessage {}
}
