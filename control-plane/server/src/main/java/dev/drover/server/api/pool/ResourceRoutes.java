package dev.drover.server.api.pool;

import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.pool.NamedResourceView;
import dev.drover.protocol.api.pool.PoolSpec;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.Host;
import dev.drover.server.pool.Pools;
import dev.drover.server.runtime.EntityRouter;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/resources}: the pools, and the totals of what hosts have by name. */
public final class ResourceRoutes implements Resource {
    private static final int MOST_HOLDERS_SHOWN = 100;

    private final HostRoutes hosts;
    private final Lists lists;
    private final EntityRouter entities;

    public ResourceRoutes(HostRoutes hosts, Lists lists, EntityRouter entities) {
        this.hosts = hosts;
        this.lists = lists;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addResource", "POST /v1/resources", Access.OPERATOR)
                        .summary("Add a pool, such as a licence")
                        .takes(Body.json(PoolSpec.class))
                        .gives(201, Body.json(NamedResourceView.class))
                        .to(this::add),
                Route.of("listResources", "GET /v1/resources", Access.VIEWER)
                        .summary("List the pools, and what hosts have by name")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(NamedResourceView.class))
                        .to(this::list),
                Route.of("showResource", "GET /v1/resources/{name}", Access.VIEWER)
                        .summary("Show a resource")
                        .gives(200, Body.json(NamedResourceView.class))
                        .to(call -> named(call.path("name"))),
                Route.of("resourceEvents", "GET /v1/resources/{name}/events", Access.VIEWER)
                        .summary("A pool's history")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(call -> lists.historyWithin(call, Pools.NONE.summary(), "resource")),
                Route.of("setResource", "PUT /v1/resources/{name}", Access.OPERATOR)
                        .summary("Change how many a pool has")
                        .takes(Body.json(PoolSpec.class))
                        .gives(200, Body.json(NamedResourceView.class))
                        .to(this::set),
                Route.of("deleteResource", "DELETE /v1/resources/{name}", Access.OPERATOR)
                        .summary("Delete a pool of which no work has any")
                        .to(call -> pool(call)
                                .thenCompose(known -> change(call, new Pools.Remove(known.name())))
                                .thenAccept(left -> {})));
    }

    private CompletableFuture<NamedResourceView> add(Call call) {
        PoolSpec pool = call.body(PoolSpec.class).checked();
        return all().thenCompose(known -> {
                    Optional.ofNullable(known.get(pool.name())).ifPresent(ResourceRoutes::requirePool);
                    return change(call, new Pools.Put(pool, true));
                })
                .thenApply(pools -> view(pools, pool.name()));
    }

    private CompletableFuture<NamedResourceView> set(Call call) {
        PoolSpec pool = call.body(PoolSpec.class).checked();
        Checks.require(
                pool.name().equals(call.path("name")),
                "name differs from the one in the URL.",
                "A pool cannot be renamed.");
        return pool(call)
                .thenCompose(known -> change(call, new Pools.Put(pool, false)))
                .thenApply(pools -> view(pools, pool.name()));
    }

    /** The scheduler is told here too, which puts that ahead of whatever the caller asks next. */
    private CompletableFuture<Pools> change(Call call, Pools.Request request) {
        return entities.command(Address.POOLS, call.signed(request)).thenApply(state -> {
            Pools pools = (Pools) state;
            entities.send(
                    new Mail(Address.SCHEDULER, new SchedulerCommand.PoolsChanged(pools.revision(), pools.counts())));
            return pools;
        });
    }

    private CompletableFuture<NamedResourceView> pool(Call call) {
        return named(call.path("name")).thenApply(ResourceRoutes::requirePool);
    }

    private static NamedResourceView requirePool(NamedResourceView resource) {
        Checks.require(
                resource.holders() != null,
                resource.name() + " is something that each host has its own of.",
                "Set it with that host's drover agent --resource.");
        return resource;
    }

    private CompletableFuture<NamedResourceView> named(String name) {
        return all().thenApply(known -> Optional.ofNullable(known.get(name))
                .orElseThrow(() -> Responses.notFound("resource", name, "See drover resource list.")));
    }

    private CompletableFuture<Page<NamedResourceView>> list(Call call) {
        String after = call.after(".+");
        return all().thenApply(known ->
                Pages.of(call, known.tailMap(after, false).values().stream(), NamedResourceView::name));
    }

    public CompletableFuture<List<String>> names() {
        return all().thenApply(known -> List.copyOf(known.keySet()));
    }

    private CompletableFuture<NavigableMap<String, NamedResourceView>> all() {
        return hosts.known().thenCombine(entities.read(Address.POOLS).thenApply(Pools.class::cast), (known, pools) -> {
            Resources used = known.stream().map(Host::allocated).reduce(Resources.NONE, Resources::plus);
            NavigableMap<String, NamedResourceView> all = new TreeMap<>();
            known.stream()
                    .map(host -> host.facts().capacity())
                    .reduce(Resources.NONE, Resources::plus)
                    .counts()
                    .forEach((name, count) ->
                            all.put(name, new NamedResourceView(name, "host", count, used.count(name), null)));
            pools.counts().keySet().forEach(name -> all.put(name, view(pools, name)));
            return all;
        });
    }

    private static NamedResourceView view(Pools pools, String name) {
        return new NamedResourceView(
                name,
                "cluster",
                pools.counts().getOrDefault(name, 0L),
                pools.used(name),
                pools.holdersOf(name)
                        .map(Pools.Holding::work)
                        .limit(MOST_HOLDERS_SHOWN)
                        .toList());
    }
}
