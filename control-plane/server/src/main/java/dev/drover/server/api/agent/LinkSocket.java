package dev.drover.server.api.agent;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.agentlink.AgentConnections;
import java.io.IOException;
import org.apache.pekko.http.impl.engine.ws.FrameEvent;
import org.apache.pekko.http.impl.engine.ws.FrameEvent$;
import org.apache.pekko.http.impl.engine.ws.FrameEventParser$;
import org.apache.pekko.http.impl.engine.ws.FrameHeader;
import org.apache.pekko.http.impl.engine.ws.FrameStart;
import org.apache.pekko.http.impl.engine.ws.Protocol;
import org.apache.pekko.http.impl.engine.ws.UpgradeToWebSocketLowLevel;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.ws.WebSocketUpgrade;
import org.apache.pekko.stream.BoundedSourceQueue;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * One agent's WebSocket, as lines of JSON. It works on Pekko's frames: the layer above them builds a stream for each
 * message, which would be most of what a heartbeat costs.
 */
final class LinkSocket {
    private static final Logger LOG = LoggerFactory.getLogger(LinkSocket.class);
    private static final int MOST_UNSENT = 20_000;
    private static final int TEXT = 1;
    private static final int CLOSE = 8;

    /** There is none until the upgrade is done, and nothing is sent before the agent's hello. */
    private volatile @Nullable BoundedSourceQueue<ToAgent> unsent;

    private @Nullable FrameHeader frame;
    private ByteString ofFrame = ByteString.emptyByteString();
    private ByteString ofMessage = ByteString.emptyByteString();

    /** False if the agent is too far behind, or gone. */
    boolean offer(ToAgent message) {
        BoundedSourceQueue<ToAgent> queue = unsent;
        return queue != null && queue.offer(message).isEnqueued();
    }

    /** All that comes in passes the guard, which may end the connection. */
    HttpResponse upgrade(
            WebSocketUpgrade request,
            String host,
            AgentConnections.Handle connection,
            Flow<FrameEvent, FrameEvent, ?> guard) {
        Sink<FrameEvent, ?> incoming = guard.map(event -> read(event, connection))
                .takeWhile(open -> open)
                .to(Sink.onComplete(end -> {
                    LOG.info(
                            "A connection of host {} closed{}",
                            host,
                            end.isFailure() ? ": " + end.failed().get() : "");
                    connection.closed();
                }));
        Source<FrameEvent, ?> outgoing = Source.<ToAgent>queue(MOST_UNSENT)
                .mapMaterializedValue(queue -> unsent = queue)
                .takeWhile(message -> !(message instanceof ToAgent.Goodbye), true)
                .map(LinkSocket::frame);
        return ((UpgradeToWebSocketLowLevel) request)
                .handleFrames(
                        Flow.fromSinkAndSourceCoupled(incoming, outgoing)
                                .<Object>mapMaterializedValue(unused -> unused),
                        Option.empty());
    }

    private static FrameEvent frame(ToAgent message) {
        return FrameEvent$.MODULE$.fullFrame(
                Protocol.Opcode$.MODULE$.forCode((byte) TEXT),
                Option.empty(),
                ByteString.fromArrayUnsafe(Json.bytes(message)),
                true,
                false,
                false,
                false);
    }

    /** A message is one or more frames, each of which may come in parts. False once the agent has said that it closes. */
    private boolean read(FrameEvent event, AgentConnections.Handle connection) throws IOException {
        if (event instanceof FrameStart start) {
            frame = start.header();
        }
        FrameHeader header = requireNonNull(frame);
        if (header.length() + ofMessage.size() > AgentProtocol.LONGEST_MESSAGE) {
            throw new IOException("the agent sent too long a message");
        }
        ofFrame = ofFrame.concat(event.data());
        if (!event.lastPart()) {
            return true;
        }
        ByteString payload = FrameEventParser$.MODULE$.mask(ofFrame, header.mask());
        ofFrame = ByteString.emptyByteString();
        if (!header.opcode().isControl()) {
            ofMessage = ofMessage.concat(payload);
            if (header.fin()) {
                hear(ofMessage.toArrayUnsafe(), connection);
                ofMessage = ByteString.emptyByteString();
            }
        }
        return header.opcode().code() != CLOSE;
    }

    private static void hear(byte[] lines, AgentConnections.Handle connection) throws IOException {
        try (JsonParser json = Json.MAPPER.createParser(lines)) {
            while (json.nextToken() != null) {
                // A message of a kind that only a newer agent knows is read as null, and passed over.
                ToServer message = Json.MAPPER.readValue(json, ToServer.class);
                if (message != null) {
                    connection.heard(message);
                }
            }
        }
    }
}
