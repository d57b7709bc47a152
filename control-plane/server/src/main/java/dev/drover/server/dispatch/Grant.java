package dev.drover.server.dispatch;

import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import org.jspecify.annotations.Nullable;

/** A share of a host that is set aside for a ticket. {@code claim} rises with each grant on that host. */
public record Grant(String host, int slot, long claim, Ticket ticket, PlacementRequest shape) {

    public Address slotAddress() {
        return Address.slot(host, slot);
    }

    /** What a workload sends when it has no use, or no more use, for the grant. */
    public Mail giveBack() {
        return giveBack(null);
    }

    Mail giveBack(@Nullable Launch launch) {
        return new Mail(Address.host(host), new LedgerCommand.Reclaim(slot, claim, launch));
    }

    /** Gives it back, and tells the scheduler in case it had not heard that the ticket is void. */
    public Decision decline() {
        return Decision.send(ticket.withdraw(), giveBack());
    }
}
