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
    void applyTo(Receiver link);

    /** A link is not journalled, so it acts at once and decides nothing. */
    interface Receiver {
        void accept(Accept accept);

        void ahead(Ahead ahead);

        void reject(Reject reject);

        void watch(Watch watch);

        void wakeMachine(WakeMachine wake);

        void fence(Fence fence);

        void retain(Retain retain);

        void deliver(Order order);

        void deliver(LockspaceOrder order);

        /** For what only the host's connection can act on. */
        void passOn(LinkCommand command);
    }

    /** The host has journalled this connection, under a new epoch. */
    record Accept(String connection, long epoch, ToAgent.@Nullable Restored restored) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.accept(this);
        }
    }

    /** The agent has run work under a claim that the host's journal has not reached, so the database was rewound. */
    record Ahead(String connection, long claim) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.ahead(this);
        }
    }

    /** From a damaged workload, which cannot tell whether it runs. */
    record DeclineIfIdle(Grant grant) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.passOn(this);
        }
    }

    record Reject(String connection, String why) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.reject(this);
        }
    }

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
        @Override
        public void applyTo(Receiver link) {
            link.watch(this);
        }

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
    record WakeMachine(PowerSaving.@Nullable WakeOnLan card) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.wakeMachine(this);
        }
    }

    /** Powers the machine off by the server's command, if it has one. Repeated until the host is off, or is back. */
    record Fence(long epoch) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.fence(this);
        }
    }

    /** Asks for the latest sample again, so that a slot need not wait for the next. With no slot, it is for them all. */
    record RepeatSample(@Nullable Integer slot) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.passOn(this);
        }
    }

    /** Dropped if no agent is connected: the workload sends it again. */
    record Deliver(Order order) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.deliver(order);
        }
    }

    record Retain(long seconds) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.retain(this);
        }
    }

    /** Dropped if no agent is connected. */
    record DeliverToLockspace(LockspaceOrder order) implements LinkCommand {
        @Override
        public void applyTo(Receiver link) {
            link.deliver(order);
        }
    }

    static Mail order(String host, LockspaceOrder order) {
        return new Mail(Address.link(host), new DeliverToLockspace(order));
    }

    static Mail order(String host, Order order) {
        return new Mail(Address.link(host), new Deliver(order));
    }
}
