package dev.drover.server.agentlink;

import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.runtime.Clocks;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;

/** The reads of logs, writes to consoles and requests to slots that one host's agent has yet to answer. */
final class OpenRequests {
    private static final int MOST = 1000;
    private static final long PATIENCE_MILLIS = 15_000;

    private final Map<Long, Open> open = new HashMap<>();
    private long last;

    private record Open(ActorRef<LinkMessage.Fetched> replyTo, long expiresMillis) {}

    void ask(LinkMessage.Request request, boolean agentMayAnswer, Consumer<ToAgent> agent) {
        if (!agentMayAnswer || open.size() >= MOST) {
            request.replyTo().tell(new LinkMessage.Fetched(null));
            return;
        }
        open.put(
                ++last,
                new Open(request.replyTo(), Clocks.SYSTEM.steadyMillis() + request.waitMillis() + PATIENCE_MILLIS));
        agent.accept(request.numbered(last));
    }

    void answered(ToServer.Answer answer) {
        Optional.ofNullable(open.remove(answer.request()))
                .ifPresent(asked -> asked.replyTo().tell(new LinkMessage.Fetched(answer)));
    }

    void expire(boolean agentMayAnswer) {
        open.values().removeIf(asked -> {
            boolean hopeless = !agentMayAnswer || asked.expiresMillis() < Clocks.SYSTEM.steadyMillis();
            if (hopeless) {
                asked.replyTo().tell(new LinkMessage.Fetched(null));
            }
            return hopeless;
        });
    }
}
