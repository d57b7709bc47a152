package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LockspaceSpec;

/** What is wanted of an agent about one lockspace. Like an {@link Order}, it may be lost, repeated or late. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = LockspaceOrder.Prepare.class, name = "prepare"),
    @JsonSubTypes.Type(value = LockspaceOrder.PrepareLease.class, name = "prepareLease"),
    @JsonSubTypes.Type(value = LockspaceOrder.Join.class, name = "join"),
    @JsonSubTypes.Type(value = LockspaceOrder.Leave.class, name = "leave")
})
public sealed interface LockspaceOrder {
    String lockspace();

    /**
     * Formats the area, creating the file if need be, or only reads it if the spec adopts it. An area that is in use is refused,
     * unless it is this very lockspace and nobody has ever joined it. Answered with {@link LockspaceNews.Prepared}.
     */
    record Prepare(String lockspace, long request, LockspaceSpec spec) implements LockspaceOrder {}

    /** The same for a lease, which has the geometry of its lockspace. The host need not have joined. */
    record PrepareLease(String lockspace, long request, String name, LeaseArea area, Geometry geometry, boolean adopt)
            implements LockspaceOrder {}

    /**
     * The host is to be a member from now on: after a failure, or a restart of its agent, it joins again unasked. Answered, like a
     * leave, with its {@link LockspaceNews.Standing}.
     *
     * @param serial rises with each change of mind about this host and lockspace, so that an order which was overtaken does nothing
     */
    record Join(String lockspace, long serial, LeaseArea area, int hostId, int ioTimeoutSeconds, int watchdogSeconds)
            implements LockspaceOrder {}

    /** Refused while any workload holds a lease through it, unless forced, which kills those first. */
    record Leave(String lockspace, long serial, boolean force) implements LockspaceOrder {}
}
