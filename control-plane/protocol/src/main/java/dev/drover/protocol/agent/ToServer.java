package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.SessionView;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message from an agent: one line of JSON on its WebSocket. The first is {@link Hello}. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = ToServer.Hello.class, name = "hello"),
    @JsonSubTypes.Type(value = ToServer.Heartbeat.class, name = "heartbeat"),
    @JsonSubTypes.Type(value = ToServer.WithReceipt.class, name = "withReceipt"),
    @JsonSubTypes.Type(value = Digest.class, name = "digest"),
    @JsonSubTypes.Type(value = ToServer.SinceBackup.class, name = "sinceBackup"),
    @JsonSubTypes.Type(value = ToServer.VmSinceBackup.class, name = "vmSinceBackup"),
    @JsonSubTypes.Type(value = ToServer.JobSinceBackup.class, name = "jobSinceBackup"),
    @JsonSubTypes.Type(value = ToServer.Facts.class, name = "facts"),
    @JsonSubTypes.Type(value = ToServer.LogChunk.class, name = "logChunk"),
    @JsonSubTypes.Type(value = ToServer.SlotAnswer.class, name = "slotAnswer"),
    @JsonSubTypes.Type(value = LoadSample.class, name = "loadSample"),
    @JsonSubTypes.Type(value = LockspaceNews.Prepared.class, name = "areaPrepared"),
    @JsonSubTypes.Type(value = LockspaceNews.Standing.class, name = "lockspaceStanding"),
    @JsonSubTypes.Type(value = LockspaceNews.Scan.class, name = "lockspaceScan"),
    @JsonSubTypes.Type(value = LockspaceNews.Waiting.class, name = "leaseWaiting"),
    @JsonSubTypes.Type(value = Report.JobReport.class, name = "jobReport"),
    @JsonSubTypes.Type(value = Report.VmReport.class, name = "vmReport"),
    @JsonSubTypes.Type(value = Report.DisksDropped.class, name = "disksDropped"),
    @JsonSubTypes.Type(value = Report.Operated.class, name = "operated"),
    @JsonSubTypes.Type(value = Report.VmDeleted.class, name = "vmDeleted")
})
public sealed interface ToServer
        permits ToServer.Hello,
                ToServer.Heartbeat,
                ToServer.SinceBackup,
                ToServer.VmSinceBackup,
                ToServer.JobSinceBackup,
                ToServer.Facts,
                ToServer.Answer,
                ToServer.WithReceipt,
                Digest,
                LoadSample,
                Report,
                LockspaceNews {

    /**
     * Opens a link. The agent sends nothing more until it is welcomed.
     *
     * @param agentId made at random with the agent's state on disk, and kept with it
     * @param replaces the id of this host's earlier agent, which the operator says is gone for good
     * @param clusterId the cluster that this agent's work belongs to; absent until it is first welcomed
     * @param leaving the agent is ending its work and will exit, so the host takes no more
     * @param highestClaim that this host was ever ordered to start work under; absent from an agent that does not keep it
     */
    record Hello(
            int protocol,
            String agentId,
            @Nullable String replaces,
            @Nullable String clusterId,
            HostFacts facts,
            boolean leaving,
            @Nullable Long highestClaim)
            implements ToServer {}

    /**
     * The answer to {@link ToAgent.Restored}, sent again when it changes, and now and then.
     *
     * @param running those of the forgotten claims that still run
     * @param complete the server has taken in every end that it asked for
     */
    record SinceBackup(List<Running> running, boolean complete) implements ToServer {}

    /** Goes with that for each VM that was started under a forgotten claim, since the database may not know it at all. */
    record VmSinceBackup(Report.VmReport report, String owner, Blueprint vm) implements ToServer {}

    /** The same for each job that is still running, unless it is an array's member or is on several hosts. */
    record JobSinceBackup(Report.JobReport report, String owner, JobSpec spec) implements ToServer {}

    /** Sent each {@link AgentProtocol#HEARTBEAT}, with the round trip of the last one that was answered, and the host's time. */
    record Heartbeat(long number, @Nullable Double rttMillis, Instant clock) implements ToServer {}

    /**
     * The answer to {@link ToAgent.ReadLog}.
     *
     * @param base64 the bytes at the offset, perhaps none
     * @param sizeBytes the log's size now
     * @param complete the workload has ended, so the log will not grow
     * @param failure why the log cannot be read
     * @param busy the agent has too many reads under way, so this one may be tried again
     * @param droppedBytes how many come between the offset and these, and are no longer kept */
    record LogChunk(
            long request,
            String base64,
            long sizeBytes,
            boolean complete,
            @Nullable String failure,
            boolean busy,
            @Nullable Long droppedBytes)
            implements Answer {
        public LogChunk(
                long request, String base64, long sizeBytes, boolean complete, @Nullable String failure, boolean busy) {
            this(request, base64, sizeBytes, complete, failure, busy, null);
        }
    }

    /** A report or a standing, which is answered with a {@link ToAgent.Receipt} once it is in the journal. */
    record WithReceipt(long number, ToServer news) implements ToServer {}

    /** Takes the place of those in the hello. Sent when they have changed, and now and then. */
    record Facts(HostFacts facts) implements ToServer {}

    /** The answer to the request of this number. */
    sealed interface Answer extends ToServer {
        long request();
    }

    /**
     * The answer to {@link ToAgent.AskSlot}.
     *
     * @param session for a read or a write
     */
    record SlotAnswer(
            long request,
            @Nullable SessionView session,
            @Nullable Refusal refusal) implements Answer {}
}
