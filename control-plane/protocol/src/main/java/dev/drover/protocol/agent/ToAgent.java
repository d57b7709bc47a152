package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message from a server: one line of JSON on the agent's WebSocket. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = ToAgent.Welcome.class, name = "welcome"),
    @JsonSubTypes.Type(value = ToAgent.Goodbye.class, name = "goodbye"),
    @JsonSubTypes.Type(value = ToAgent.HeartbeatAnswer.class, name = "heartbeatAnswer"),
    @JsonSubTypes.Type(value = ToAgent.Ordered.class, name = "order"),
    @JsonSubTypes.Type(value = ToAgent.OfLockspace.class, name = "lockspaceOrder"),
    @JsonSubTypes.Type(value = ToAgent.Receipt.class, name = "receipt"),
    @JsonSubTypes.Type(value = ToAgent.AskDigest.class, name = "askDigest"),
    @JsonSubTypes.Type(value = ToAgent.Retain.class, name = "retain"),
    @JsonSubTypes.Type(value = ToAgent.Sleep.class, name = "sleep"),
    @JsonSubTypes.Type(value = ToAgent.AskSlot.class, name = "askSlot"),
    @JsonSubTypes.Type(value = ToAgent.TypeOnConsole.class, name = "typeOnConsole"),
    @JsonSubTypes.Type(value = ToAgent.OpenStream.class, name = "openStream"),
    @JsonSubTypes.Type(value = ToAgent.RemoveVolume.class, name = "removeVolume"),
    @JsonSubTypes.Type(value = ToAgent.ReadLog.class, name = "readLog")
})
public sealed interface ToAgent {

    /**
     * The link is open.
     *
     * @param restoreEpoch rises each time that the cluster is restored from a backup
     * @param linkEpoch rises with each link of this host
     * @param authority the cluster's present one, in base64, which takes the place of any earlier one that the agent trusts */
    record Welcome(
            int protocol,
            String clusterId,
            long restoreEpoch,
            long linkEpoch,
            @Nullable Restored restored,
            @Nullable String authority)
            implements ToAgent {}

    /**
     * The database has forgotten the claims between these two.
     *
     * @param held the earlier claims that it takes to be running. Their ends and those of the forgotten ones are to be
     *     reported again. Absent once that has been done
     */
    record Restored(
            long afterClaim, long beforeClaim, @Nullable List<Long> held) {
        public boolean hasForgotten(long claim) {
            return claim > afterClaim && claim < beforeClaim;
        }
    }

    /** The server refuses or ends the link. The agent logs the reason, leaves its work running and dials again. */
    record Goodbye(String reason) implements ToAgent {}

    /** With the pace to keep from now on, if not the usual. A host whose policy needs every sample sends them all the same. */
    record HeartbeatAnswer(long number, @Nullable Pace pace, boolean everySample) implements ToAgent {}

    /** An order from any link but the present one is dropped. */
    record Ordered(long linkEpoch, Order order) implements ToAgent {}

    record OfLockspace(long linkEpoch, LockspaceOrder order) implements ToAgent {}

    record Receipt(long number) implements ToAgent {}

    /** Messages may have been lost in a failover, so the next {@link Digest} should not wait. */
    record AskDigest() implements ToAgent {}

    /** Removes the output of jobs that ended longer ago than this, whatever the agent's own setting would keep. */
    record Retain(long seconds) implements ToAgent {}

    /** Puts the machine to sleep, unless it has work. The agent dials again when it wakes, or finds that it has not slept. */
    record Sleep() implements ToAgent {}

    /**
     * Asks for up to {@link AgentProtocol#LOG_CHUNK_BYTES} of a job's output, or of a VM's serial log.
     *
     * @param stderr the job's stderr, which is its stdout unless the spec parts them
     * @param waitMillis how long to wait for more, if there is nothing at the offset and the workload goes on
     */
    record ReadLog(long request, Attempt attempt, boolean stderr, long offset, long waitMillis) implements ToAgent {}

    /** Writes to a guest's serial port, and is answered with an empty {@link ToServer.LogChunk}, or one with a failure. */
    record TypeOnConsole(long request, Attempt attempt, String base64) implements ToAgent {}

    /** Is answered with a {@link ToServer.SlotAnswer}. */
    record AskSlot(long request, Attempt attempt, SlotRequest asked) implements ToAgent {}

    /** Is answered like typing, once the agent has connected to {@link AgentProtocol#streamPath}. */
    record OpenStream(long request, Attempt attempt, Blueprint vm, GuestStream stream, String ticket)
            implements ToAgent {}

    /** Removes the file of a volume that has been deleted, and is answered like typing. */
    record RemoveVolume(long request, VolumeFile volume) implements ToAgent {}
}
