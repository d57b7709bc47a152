package dev.drover.server.api.agent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Json;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.Checks;
import dev.drover.server.agentlink.AgentConnections;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Authenticator;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.vm.VmRoutes;
import dev.drover.server.entity.Address;
import dev.drover.server.image.ImageStore;
import dev.drover.server.quota.Budgets;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.vm.Vm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.AttributeKeys;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.ws.Message;
import org.apache.pekko.http.javadsl.model.ws.TextMessage;
import org.apache.pekko.http.javadsl.model.ws.WebSocketUpgrade;
import org.apache.pekko.stream.BoundedSourceQueue;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** {@code /v1/agents}: joins an agent's WebSocket to its host's link, and carries images to and from it. */
public final class AgentRoutes implements Resource {
    private static final Logger LOG = LoggerFactory.getLogger(AgentRoutes.class);

    private static final int MOST_UNSENT = 20_000;

    private final ImageStore images;
    private final Lists lists;
    private final Authenticator gate;
    private final EntityRouter post;
    private final ActorSystem<?> system;

    private final Budgets budgets;
    private final AgentConnections connections;

    public AgentRoutes(
            AgentConnections connections,
            ImageStore images,
            Budgets budgets,
            Lists lists,
            Authenticator gate,
            EntityRouter post,
            ActorSystem<?> system) {
        this.connections = connections;
        this.budgets = budgets;
        this.images = images;
        this.lists = lists;
        this.gate = gate;
        this.post = post;
        this.system = system;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("agentLink", "GET /v1/agents/{host}/link", Access.AGENT)
                        .summary("An agent's WebSocket")
                        .evenIfUnconfirmed()
                        .gives(101, Body.NONE)
                        .to(this::link),
                Route.of("agentSavedDisk", "PUT /v1/agents/{host}/vms/{id}/saved-disks/{number}", Access.AGENT)
                        .summary("Hand over the disk that an operation saves")
                        .takes(Body.BYTES)
                        .to(this::savedDisk),
                Route.of("agentImage", "GET /v1/agents/{host}/images/{sha256}", Access.AGENT)
                        .summary("The bytes of an image that one of the host's VMs uses")
                        .gives(200, Body.BYTES)
                        .to(this::image));
    }

    CompletableFuture<HttpResponse> link(Call call) {
        String host = Checks.label("The host's name", call.path("host"));
        WebSocketUpgrade upgrade = call.request()
                .getAttribute(AttributeKeys.webSocketUpgrade)
                .orElseThrow(() -> Refusal.invalid("This route is a WebSocket.", "Ask to upgrade the connection.")
                        .exception());
        var outgoing = Source.<ToAgent>queue(MOST_UNSENT)
                .takeWhile(message -> !(message instanceof ToAgent.Goodbye), true)
                .<Message>map(message -> TextMessage.create(Json.write(message)));
        Flow<Message, String, ?> frames = Flow.of(Message.class)
                .mapAsync(1, this::text)
                .via(gate.<String>untilLapse(call.request(), call.caller()));
        // The socket's queue exists only once the upgrade is done, and nothing is sent before the agent's hello.
        CompletableFuture<BoundedSourceQueue<ToAgent>> queue = new CompletableFuture<>();
        return connections
                .open(host, message -> offer(queue.getNow(null), message))
                .thenApply(connection -> upgrade.handleMessagesWith(Flow.fromSinkAndSourceCoupled(
                        frames.map(frame -> read(frame, connection)).to(Sink.onComplete(end -> {
                            LOG.info(
                                    "A connection of host {} closed{}",
                                    host,
                                    end.isFailure() ? ": " + end.failed().get() : "");
                            connection.closed();
                        })),
                        outgoing.mapMaterializedValue(queue::complete))));
    }

    private static boolean offer(@Nullable BoundedSourceQueue<ToAgent> queue, ToAgent message) {
        return queue != null && queue.offer(message).isEnqueued();
    }

    private static String read(String frame, AgentConnections.Handle connection) throws IOException {
        for (String line : frame.split("\n", -1)) {
            // A message of a kind that only a newer agent knows is read as null, and passed over.
            ToServer message = Json.MAPPER.readValue(line, ToServer.class);
            if (message != null) {
                connection.heard(message);
            }
        }
        return frame;
    }

    private CompletionStage<String> text(Message message) {
        TextMessage text = message.asTextMessage();
        return text.isStrict()
                ? completedFuture(text.getStrictText())
                : text.getStreamedText()
                        .limitWeighted(AgentProtocol.LONGEST_MESSAGE, part -> (long) part.length())
                        .runFold(new StringBuilder(), StringBuilder::append, system)
                        .thenApply(StringBuilder::toString);
    }

    CompletableFuture<HttpResponse> image(Call call) {
        String sha256 = call.path("sha256");
        Path file = images.file(sha256)
                .orElseThrow(() -> Responses.notFound("image with the checksum", sha256, "It may have been deleted."));
        Filter own =
                new Filter(VmRoutes.KIND, VmRoutes.LIVE, null, call.caller().name());
        return lists.all(own).thenApply(vms -> {
            if (vms.stream()
                    .flatMap(vm -> ((Vm) vm).blueprint().images().stream())
                    .noneMatch(image -> image.sha256().equals(sha256))) {
                throw new Refusal(
                                Refusal.Code.FORBIDDEN,
                                "No VM of this host uses that image.",
                                "Fetch only those that an order names.")
                        .exception();
            }
            return HttpResponse.create()
                    .withEntity(HttpEntities.create(ContentTypes.APPLICATION_OCTET_STREAM, file, 1 << 18));
        });
    }

    CompletableFuture<Void> savedDisk(Call call) {
        String id = Long.toString(Call.number("The VM's id", call.path("id"), 1, Long.MAX_VALUE));
        long number = Call.number("The operation's number", call.path("number"), 1, Long.MAX_VALUE);
        return post.read(Address.of(Workload.vm(id)))
                .thenCompose(state -> {
                    String image = state instanceof Vm vm
                            ? vm.imageAwaited(call.caller().name(), number)
                            : null;
                    if (image == null) {
                        throw new Refusal(
                                        Refusal.Code.NOT_FOUND,
                                        "This host has not been asked for that disk.",
                                        "Send only those that an order names.")
                                .exception();
                    }
                    return budgets.of(((Vm) state).owner())
                            .thenCompose(budget -> images.add(
                                    image,
                                    budget,
                                    false,
                                    null,
                                    call.request().entity().getDataBytes()))
                            .thenCompose(added -> post.command(
                                    Address.of(Workload.vm(id)), ((Vm) state).imageAdded(number, Instant.now())));
                })
                .thenAccept(added -> {});
    }
}
