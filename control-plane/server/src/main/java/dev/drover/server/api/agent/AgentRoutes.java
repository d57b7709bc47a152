package dev.drover.server.api.agent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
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
import dev.drover.server.api.storage.ImageRoutes;
import dev.drover.server.api.vm.VmRoutes;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.image.ImageStore;
import dev.drover.server.quota.Budgets;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.vm.Vm;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.ws.WebSocketUpgrade;

/** {@code /v1/agents}: joins an agent's WebSocket to its host's link, and carries images to and from it. */
public final class AgentRoutes implements Resource {

    private final ImageStore images;
    private final Lists lists;
    private final Authenticator authenticator;
    private final EntityRouter entities;

    private final Budgets budgets;
    private final AgentConnections connections;

    public AgentRoutes(
            AgentConnections connections,
            ImageStore images,
            Budgets budgets,
            Lists lists,
            Authenticator authenticator,
            EntityRouter entities) {
        this.connections = connections;
        this.budgets = budgets;
        this.images = images;
        this.lists = lists;
        this.authenticator = authenticator;
        this.entities = entities;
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
        WebSocketUpgrade upgrade = call.upgrade();
        LinkSocket socket = new LinkSocket();
        return connections
                .open(host, socket::offer)
                .thenApply(connection -> socket.upgrade(upgrade, host, connection, authenticator.untilLapse(call)));
    }

    CompletableFuture<HttpResponse> image(Call call) {
        String sha256 = call.path("sha256");
        Path file = images.file(sha256)
                .orElseThrow(() -> Responses.notFound("image with the checksum", sha256, "It may have been deleted."));
        String host = call.caller().name();
        return lists.all(new Filter(VmRoutes.KIND, VmRoutes.LIVE, null, host))
                .thenCompose(vms -> vms.stream().anyMatch(vm -> uses(vm, sha256))
                        ? completedFuture(true)
                        : isUsedByArrival(host, sha256))
                .thenApply(used -> {
                    if (!used) {
                        throw new Refusal(
                                        Refusal.Code.FORBIDDEN,
                                        "No VM of this host uses that image.",
                                        "Fetch only those that an order names.")
                                .exception();
                    }
                    return ImageRoutes.bytes(file);
                });
    }

    private CompletableFuture<Boolean> isUsedByArrival(String host, String sha256) {
        return entities.read(Address.host(host))
                .thenCompose(state -> (state instanceof Host known
                                ? known.ledger().all()
                                : Stream.<Grant>empty())
                        .map(grant -> grant.ticket().workload())
                        .filter(work -> work.kind() == Workload.Kind.VM)
                        .map(work -> entities.read(Address.of(work))
                                .thenApply(
                                        found -> found instanceof Vm vm && vm.isMigratingTo(host) && uses(vm, sha256)))
                        .reduce(completedFuture(false), (one, other) -> one.thenCombine(other, Boolean::logicalOr)));
    }

    private static boolean uses(State state, String sha256) {
        return state instanceof Vm vm
                && Stream.concat(Stream.of(vm.blueprint()), vm.intended().stream())
                        .flatMap(blueprint -> blueprint.images().stream())
                        .anyMatch(image -> image.sha256().equals(sha256));
    }

    CompletableFuture<Void> savedDisk(Call call) {
        String id = Long.toString(Call.number("The VM's id", call.path("id"), 1, Long.MAX_VALUE));
        long number = Call.number("The operation's number", call.path("number"), 1, Long.MAX_VALUE);
        return entities.read(Address.of(Workload.vm(id)))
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
                                    new ImageStore.Upload(image, false, null, false, false),
                                    budget,
                                    call.request().entity().getDataBytes()))
                            .thenCompose(added -> entities.command(
                                    Address.of(Workload.vm(id)), ((Vm) state).imageAdded(number, Instant.now())));
                })
                .thenAccept(added -> {});
    }
}
