package dev.drover.server.cluster;

import dev.drover.protocol.agent.ToServer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** The reads of logs, writes to consoles and requests to slots that one host's agent has yet to answer. */
final class OpenRequests {
    private static final int MOST = 1000;
    private static final long PATIENCE_MILLIS = 15_000;

    private final Map<Long, Open> open = new HashMap<>();
    private long last;

    private record Open(ActorRef<LinkMessage.Fetched> replyTo, long expiresMillis) {}

    /** There is no socket if the agent is not answering. */
    void ask(LinkMessage.Request request, LinkMessage.@Nullable Socket socket) {
        if (socket == null || open.size() >= MOST) {
            request.replyTo().tell(new LinkMessage.Fetched(null));
            return;
        }
        open.put(++last, new Open(request.replyTo(), Node.steadyMillis() + request.waitMillis() + PATIENCE_MILLIS));
        socket.send(request.numbered(last));
    }

    void answered(ToServer.Answer answer) {
        Optional.ofNullable(open.remove(answer.request()))
                .ifPresent(asked -> asked.replyTo().tell(new LinkMessage.Fetched(answer)));
    }

    void expire(boolean agentMayAnswer) {
        open.values().removeIf(asked -> {
            boolean hopeless = !agentMayAnswer || asked.expiresMillis() < Node.steadyMillis();
            if (hopeless) {
                asked.replyTo().tell(new LinkMessage.Fetched(null));
            }
            return hopeless;
        });
    }
}
