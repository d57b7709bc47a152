package dev.drover.server.agentlink;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.GuestStream;
import dev.drover.protocol.agent.SlotRequest;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.host.SlotView;
import dev.drover.server.host.HostTelemetry;
import dev.drover.server.lockspace.ReceivedScan;
import dev.drover.server.runtime.Message;
import java.util.List;
import java.util.Map;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** What passes between a host's link, its agent's connection and the API. Each may be on another server. */
public sealed interface LinkMessage extends Message {
    /** From a connection, whose agent has said hello. */
    record Dialled(String id, ActorRef<Message> connection, ToServer.Hello hello) implements LinkMessage {}

    /** To a connection: the host has journalled it. */
    record Accepted(ActorRef<Message> link, long epoch, ToAgent.@Nullable Restored restored) implements LinkMessage {}

    /** To a connection, for its agent. A goodbye also closes it. */
    record Outgoing(ToAgent message) implements LinkMessage {}

    /** To a connection, which answers with its status. */
    record Probe() implements LinkMessage {}

    /** From a connection, each second while its agent is silent and once when that ends. */
    record Status(String id, boolean answering, HostTelemetry lastHeard, Map<String, ReceivedScan> scans)
            implements LinkMessage {}

    /** Asks for what was heard lately, with the recent samples of one claim. */
    record ReadTelemetry(long claim, ActorRef<TelemetryReply> replyTo) implements LinkMessage {}

    record TelemetryReply(
            HostTelemetry lastHeard,
            List<SlotView.Sample> samples,
            boolean silent,
            @Nullable String leaseWait) implements LinkMessage {}

    record ReadScans(ActorRef<Scans> replyTo) implements LinkMessage {}

    record Scans(Map<String, ReceivedScan> byLockspace) implements LinkMessage {}

    /** Something for the agent itself to answer. */
    sealed interface Request extends LinkMessage {
        ActorRef<Fetched> replyTo();

        long waitMillis();

        ToAgent numbered(long request);
    }

    record FetchLog(Attempt attempt, boolean stderr, long offset, long waitMillis, ActorRef<Fetched> replyTo)
            implements Request {
        @Override
        public ToAgent numbered(long request) {
            return new ToAgent.ReadLog(request, attempt, stderr, offset, waitMillis);
        }
    }

    record Type(Attempt attempt, String base64, ActorRef<Fetched> replyTo) implements Request {
        @Override
        public long waitMillis() {
            return 0;
        }

        @Override
        public ToAgent numbered(long request) {
            return new ToAgent.TypeOnConsole(request, attempt, base64);
        }
    }

    record OpenStream(Attempt attempt, Blueprint vm, GuestStream stream, String ticket, ActorRef<Fetched> replyTo)
            implements Request {
        @Override
        public long waitMillis() {
            return GuestStream.KEEP_ALIVE.toMillis();
        }

        @Override
        public ToAgent numbered(long request) {
            return new ToAgent.OpenStream(request, attempt, vm, stream, ticket);
        }
    }

    record RemoveVolume(VolumeFile volume, ActorRef<Fetched> replyTo) implements Request {
        @Override
        public long waitMillis() {
            return GuestStream.KEEP_ALIVE.toMillis();
        }

        @Override
        public ToAgent numbered(long request) {
            return new ToAgent.RemoveVolume(request, volume);
        }
    }

    record AskSlot(Attempt attempt, SlotRequest asked, ActorRef<Fetched> replyTo) implements Request {
        @Override
        public long waitMillis() {
            return SlotRequest.LONGEST_WAIT.toMillis();
        }

        @Override
        public ToAgent numbered(long request) {
            return new ToAgent.AskSlot(request, attempt, asked);
        }
    }

    /** There is no answer if the agent is silent. */
    record Fetched(ToServer.@Nullable Answer answer) implements LinkMessage {}
}
