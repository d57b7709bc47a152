package dev.drover.server.dispatch;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.api.job.HostShare;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A grant that a workload accepted, as its attempt of this number. */
public record Placement(Grant grant, int number) {

    public static Placement after(@Nullable Placement last, Grant grant) {
        return new Placement(grant, last == null ? 1 : last.number + 1);
    }

    public String host() {
        return grant.host();
    }

    public HostShare share() {
        return new HostShare(host(), grant.shape().tasksHere(), grant.shape().needs());
    }

    public Attempt attempt() {
        return new Attempt(grant.ticket().workload(), number, grant.slot(), grant.claim());
    }

    public Mail order(Function<Attempt, Order> order) {
        return LinkCommand.order(host(), order.apply(attempt()));
    }

    /**
     * The order for an attempt that has started. Either kind also finds out one that its host has lost.
     *
     * @param serial of the latest wish that it be suspended or go on; 0 if there has been none
     * @param obeyed its agent has reported it as it is wished to be
     */
    public PendingMessage orderWhileRunning(long serial, boolean suspended, boolean obeyed) {
        Mail order = order(
                attempt -> serial == 0 ? new Order.Check(attempt) : new Order.Suspend(attempt, serial, suspended));
        return serial == 0 || obeyed ? PendingMessage.whenWoken(order) : PendingMessage.untilDone(order);
    }

    /** A host can speak only for the attempts that were placed on it. */
    public boolean isSubjectOf(WorkloadCommand.Reported reported) {
        return host().equals(reported.host())
                && attempt().equals(reported.report().attempt());
    }

    public boolean isConcernedBy(WorkloadCommand news) {
        if (news instanceof WorkloadCommand.Reported reported) {
            return isSubjectOf(reported);
        }
        // By the claim, since a host knows less than the whole grant of work that began before a restore.
        Grant other =
                news instanceof WorkloadCommand.Offer offer ? offer.grant() : ((WorkloadCommand.HostLost) news).grant();
        return host().equals(other.host()) && grant.claim() == other.claim();
    }

    /** What follows the attempt's end, once that is in the journal. */
    public Decision close(@Nullable Launch launch) {
        return Decision.send(grant.giveBack(launch), order(Order.Forget::new));
    }
}
