package dev.drover.protocol.api.lockspace;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lockspaces that a host is to leave.
 *
 * @param async answer at once, and not when they are free on disk
 * @param force kill the workloads that hold leases through them
 */
public record LeaveLockspacesSpec(@Nullable List<String> names, boolean all, boolean async, boolean force) {
    public LeaveLockspacesSpec checked() {
        JoinLockspacesSpec.checkChoice(names, all);
        return this;
    }
}
