package dev.drover.server.dispatch;

import dev.drover.protocol.Workload;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;

/**
 * One stay of a workload in the queue. The number rises each time it joins, so that an offer which it once declined
 * can never be accepted when a copy turns up later.
 */
public record Ticket(Workload workload, int number) {

    public static final int FIRST = 1;

    /** Where offers go. A member of an array may have no actor yet, so its array hears of them first. */
    public Address holder() {
        int dot = workload.id().indexOf('.');
        return dot < 0 ? Address.of(workload) : Address.array(workload.id().substring(0, dot));
    }

    public Mail withdraw() {
        return new Mail(Address.SCHEDULER, new SchedulerCommand.Withdraw(this));
    }
}
