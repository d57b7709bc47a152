package dev.drover.agent.work;

import dev.drover.protocol.agent.LockspaceOrder;

/** What the link needs of this host's lockspaces. No method blocks. */
public interface Lockspaces {
    void obey(LockspaceOrder order);

    /** Sends all the news again, for a new link. */
    void announce();
}
