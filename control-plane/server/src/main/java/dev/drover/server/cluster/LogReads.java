package dev.drover.server.cluster;

import dev.drover.protocol.agent.ToServer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** The reads of logs, writes to consoles and requests to slots that one host's agent has yet to answer. */
final class LogReads {
    private static final int MOST = 1000;
    private static final long PATIENCE_MILLIS = 15_000;

    private final Map<Long, Read> reads = new HashMap<>();
    private long last;

    private record Read(ActorRef<LinkMessage.Fetched> replyTo, long expiresMillis) {}

    /** There is no socket if the agent is not answering. */
    void ask(LinkMessage.Request fetch, LinkMessage.@Nullable Socket socket) {
        if (socket == null || reads.size() >= MOST) {
            fetch.replyTo().tell(new LinkMessage.Fetched(null));
            return;
        }
        reads.put(++last, new Read(fetch.replyTo(), Node.steadyMillis() + fetch.waitMillis() + PATIENCE_MILLIS));
        socket.send(fetch.numbered(last));
    }

    void answered(ToServer.Answer answer) {
        Optional.ofNullable(reads.remove(answer.request()))
                .ifPresent(read -> read.replyTo().tell(new LinkMessage.Fetched(answer)));
    }

    void expire(boolean agentMayAnswer) {
        reads.values().removeIf(read -> {
            boolean hopeless = !agentMayAnswer || read.expiresMillis() < Node.steadyMillis();
            if (hopeless) {
                read.replyTo().tell(new LinkMessage.Fetched(null));
            }
            return hopeless;
        });
    }
}
