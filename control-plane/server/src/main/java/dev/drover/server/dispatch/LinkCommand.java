package dev.drover.server.dispatch;

import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a host's link is told by the journalled actors. */
public sealed interface LinkCommand extends Command {

    /** The host has journalled this connection, under a new epoch. */
    record Accept(String connection, long epoch, ToAgent.@Nullable Restored restored) implements LinkCommand {}

    /** The agent has run work under a claim that the host's journal has not reached, so the database was rewound. */
    record Ahead(String connection, long claim) implements LinkCommand {}

    /** From a damaged workload, which cannot tell whether it runs. */
    record DeclineIfIdle(Grant grant) implements LinkCommand {}

    record Reject(String connection, String why) implements LinkCommand {}

    /** What the host's journal says of it, so that it is watched even if no agent ever dials. */
    record Watch(
            long epoch,
            HostState state,
            @Nullable String reason,
            boolean shutDown,
            boolean wantsSamples,
            boolean off,
            long revision)
            implements LinkCommand {
        /** The revision only tells a late one. It rises with every grant, which is no news to a link. */
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Watch that && news().equals(that.news());
        }

        @Override
        public int hashCode() {
            return news().hashCode();
        }

        private List<Object> news() {
            return List.of(epoch, state, String.valueOf(reason), shutDown, wantsSamples, off);
        }
    }

    /** Wakes the machine: by this card, or else by the server's command. Repeated until its agent connects. */
    record WakeMachine(PowerSaving.@Nullable WakeOnLan card) implements LinkCommand {}

    /** Powers the machine off by the server's command, if it has one. Repeated until the host is off, or is back. */
    record Fence(long epoch) implements LinkCommand {}

    /** Asks for the latest sample again, so that a slot need not wait for the next. With no slot, it is for them all. */
    record RepeatSample(@Nullable Integer slot) implements LinkCommand {}

    /** Dropped if no agent is connected: the workload still owes it. */
    record Deliver(Order order) implements LinkCommand {}

    record Retain(long seconds) implements LinkCommand {}

    /** Dropped if no agent is connected. */
    record DeliverToLockspace(LockspaceOrder order) implements LinkCommand {}

    static Mail order(String host, LockspaceOrder order) {
        return new Mail(Address.link(host), new DeliverToLockspace(order));
    }

    static Mail order(String host, Order order) {
        return new Mail(Address.link(host), new Deliver(order));
    }
}
