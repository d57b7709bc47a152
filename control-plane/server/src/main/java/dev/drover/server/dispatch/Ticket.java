package dev.drover.server.dispatch;

import dev.drover.protocol.Workload;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;

/**
 * One stay of a workload in the queue. The number rises each time it joins, so that an offer which it once declined
 * can never be accepted when a copy turns up later.
 */
public record Ticket(Workload workload, int number) {

    public Mail withdraw() {
        return new Mail(Address.SCHEDULER, new SchedulerCommand.Withdraw(this));
    }
}
