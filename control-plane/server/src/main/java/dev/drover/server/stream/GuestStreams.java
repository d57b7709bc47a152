package dev.drover.server.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.GuestStream;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.agentlink.LinkMessage;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Address;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.runtime.Message;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.StreamSupport;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.stream.StreamRefAttributes;
import org.apache.pekko.stream.StreamRefResolver;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.StreamRefs;
import org.apache.pekko.util.ByteString;

/**
 * Joins a user's connection to one that a VM's agent opens for it. The agent may reach any server, so the ticket that it is given
 * names the one that waits, and the bytes go on over the cluster's own port.
 */
public final class GuestStreams {
    private static final String ACTOR = "guest-streams";
    private static final Duration PATIENCE = Duration.ofSeconds(45);

    private static final int MOST_EACH = 64;
    private static final int CHUNKS_IN_FLIGHT = 16;

    private final EntityRouter entities;
    private final ActorSystem<?> system;
    private final Cluster cluster;
    private final Map<String, CompletableFuture<Connected>> waiting = new ConcurrentHashMap<>();
    private final Map<String, Integer> openByUser = new ConcurrentHashMap<>();

    /** From the server that the agent has reached, with the two ends of that connection. */
    public record Connected(String host, String ticket, String source, String sink) implements Message {}

    public GuestStreams(EntityRouter entities, ActorSystem<?> system) {
        this.entities = entities;
        this.system = system;
        cluster = Cluster.get(system);
        Behavior<Connected> listening = Behaviors.receiveMessage(connected -> {
            Optional.ofNullable(waiting.remove(connected.host() + "/" + connected.ticket()))
                    .ifPresent(caller -> caller.complete(connected));
            return Behaviors.same();
        });
        system.systemActorOf(listening, ACTOR, Props.empty());
    }

    /** The flow takes what is for the host and gives what comes from it. Use it at once. */
    public CompletableFuture<Flow<ByteString, ByteString, NotUsed>> open(
            String user, Placement placement, Blueprint vm, GuestStream stream) {
        // One that is being opened counts too, or a burst would pass the limit.
        if (openByUser.merge(user, 1, Integer::sum) > MOST_EACH) {
            release(user);
            throw new Refusal(
                            Refusal.Code.OVER_LIMIT,
                            user + " already has " + MOST_EACH + " screens, logins and downloads open.",
                            "Close some.")
                    .exception();
        }
        String ticket = HexFormat.of()
                        .formatHex(cluster.selfMember().address().toString().getBytes(UTF_8)) + "." + UUID.randomUUID();
        String key = placement.host() + "/" + ticket;
        CompletableFuture<Connected> connected =
                new CompletableFuture<Connected>().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        waiting.put(key, connected);
        return entities.<LinkMessage.Fetched>ask(
                        Address.link(placement.host()),
                        replyTo -> new LinkMessage.OpenStream(placement.attempt(), vm, stream, ticket, replyTo),
                        PATIENCE)
                .thenCompose(fetched -> {
                    requireOpened(fetched, placement.host());
                    return connected;
                })
                .whenComplete((ends, failure) -> {
                    waiting.remove(key);
                    release(user);
                })
                .thenApply(ends -> counted(user, ends));
    }

    private static void requireOpened(LinkMessage.Fetched fetched, String host) {
        if (!(fetched.answer() instanceof ToServer.LogChunk answer)) {
            throw new Refusal(
                            Refusal.Code.HOST_UNREACHABLE,
                            "The VM is on host " + host + ", whose agent is not answering, or is too old for this.",
                            "See drover host show " + host + ".")
                    .exception();
        } else if (answer.failure() != null) {
            throw new Refusal(Refusal.Code.WRONG_STATE, "Host " + host + " cannot connect you:", answer.failure())
                    .exception();
        }
    }

    private Flow<ByteString, ByteString, NotUsed> counted(String user, Connected ends) {
        StreamRefResolver references = StreamRefResolver.get(system);
        return Flow.fromSinkAndSource(
                        references.<ByteString>resolveSinkRef(ends.sink()).getSink(),
                        references
                                .<ByteString>resolveSourceRef(ends.source())
                                .getSource()
                                .addAttributes(StreamRefAttributes.bufferCapacity(CHUNKS_IN_FLIGHT)))
                .watchTermination((none, ended) -> {
                    openByUser.merge(user, 1, Integer::sum);
                    var unused = ended.whenComplete((done, failure) -> release(user));
                    return none;
                });
    }

    private void release(String user) {
        openByUser.computeIfPresent(user, (same, count) -> count == 1 ? null : count - 1);
    }

    /** The agent's side. A ticket that nobody waits with leaves a connection that ends when the references lapse. */
    public Flow<ByteString, ByteString, NotUsed> accept(String host, String ticket) {
        String server = StreamSupport.stream(cluster.state().getMembers().spliterator(), false)
                .map(member -> member.address().toString())
                .filter(address -> ticket.startsWith(HexFormat.of().formatHex(address.getBytes(UTF_8)) + "."))
                .findFirst()
                .orElseThrow(() -> new Refusal(
                                Refusal.Code.NOT_FOUND,
                                "No server waits with that ticket.",
                                "Use only one that was just given.")
                        .exception());
        StreamRefResolver references = StreamRefResolver.get(system);
        return Flow.fromSinkAndSourceMat(
                StreamRefs.<ByteString>sourceRef(), StreamRefs.<ByteString>sinkRef(), (source, sink) -> {
                    ActorRefResolver.get(system)
                            .<Connected>resolveActorRef(server + "/system/" + ACTOR)
                            .tell(new Connected(
                                    host,
                                    ticket,
                                    references.toSerializationFormat(source),
                                    references.toSerializationFormat(sink)));
                    return NotUsed.getInstance();
                });
    }
}
