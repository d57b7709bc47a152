package dev.drover.server.api.storage;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.storage.DatastoreView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.host.Host;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code /v1/datastores}, and whether one has room for more disks. */
public record DatastoreRoutes(HostRoutes hosts, Inventory inventory) implements Resource {

    @Override
    public List<Route> routes() {
        return List.of(Route.of("listDatastores", "GET /v1/datastores", Access.VIEWER)
                .summary("List the datastores, with their size, use and promises")
                .query(Parameter.LIMIT, Parameter.CURSOR)
                .gives(200, Body.page(DatastoreView.class))
                .to(this::list));
    }

    CompletableFuture<Page<DatastoreView>> list(Call call) {
        String after = call.after(".+");
        Function<DatastoreView, String> key = datastore -> datastore.name() + " " + datastore.id();
        return all().thenApply(all -> Pages.of(
                call,
                all.stream()
                        .filter(datastore -> key.apply(datastore).compareTo(after) > 0)
                        .sorted(Comparator.comparing(key)),
                key));
    }

    public CompletableFuture<List<DatastoreView>> shared() {
        return all().thenApply(all -> all.stream()
                .filter(datastore -> !datastore.name().equals(VmSpec.LOCAL))
                .toList());
    }

    /** Empty for the local one. It refuses a name that no host has, or that hosts give to different directories. */
    public CompletableFuture<Optional<String>> idOf(String name) {
        return name.equals(VmSpec.LOCAL)
                ? completedFuture(Optional.empty())
                : shared().thenApply(all -> {
                    List<String> ids = all.stream()
                            .filter(datastore -> datastore.name().equals(name))
                            .map(DatastoreView::id)
                            .toList();
                    Checks.require(
                            ids.size() == 1,
                            ids.isEmpty()
                                    ? "No host has a datastore '" + name + "'."
                                    : "Hosts see different directories as " + name + ".",
                            "See drover datastore list.");
                    return Optional.of(ids.get(0));
                });
    }

    /** With no name, that of all the local ones together. No limit for one that no host has measured. */
    public CompletableFuture<Long> mostPromised(@Nullable String shared) {
        return hosts.known()
                .thenApply(all -> all.stream()
                        .flatMap(host -> Stream.ofNullable(host.facts().vms().storage()))
                        .mapToLong(storage -> storage.mostPromised(requireNonNullElse(shared, VmSpec.LOCAL)))
                        .filter(most -> most < Long.MAX_VALUE)
                        .reduce(shared == null ? Long::sum : Math::min)
                        .orElse(Long.MAX_VALUE));
    }

    public static void requireRoom(String datastore, long promised, long most) {
        if (promised > most) {
            throw new Refusal(
                            Refusal.Code.NO_SPACE,
                            "The disks in the datastore " + datastore + " could then grow to " + Sizes.format(promised)
                                    + ", and it takes " + Sizes.format(most) + ".",
                            "Give smaller disks, or see drover datastore list.")
                    .exception();
        }
    }

    private CompletableFuture<List<DatastoreView>> all() {
        return hosts.known()
                .thenCompose(known -> inventory.transact(tables -> {
                    Map<String, Map<String, List<Host>>> shared = new TreeMap<>();
                    List<DatastoreView> views = new ArrayList<>();
                    for (Host host : known) {
                        host.facts()
                                .vms()
                                .datastores()
                                .forEach((name, id) -> shared.computeIfAbsent(name, first -> new TreeMap<>())
                                        .computeIfAbsent(id, first -> new ArrayList<>())
                                        .add(host));
                        if (host.facts().runsVms()) {
                            views.add(view(
                                    VmSpec.LOCAL,
                                    host.name(),
                                    List.of(host),
                                    host.capacity().localDiskBytes()));
                        }
                    }
                    shared.forEach((name, ids) -> ids.forEach((id, having) ->
                            views.add(view(name, id, having, tables.vms().diskBytesIn(name)))));
                    return views;
                }));
    }

    /** By a host that is up, if there is one. */
    private static DatastoreView view(String name, String id, List<Host> having, long promised) {
        List<String> names = having.stream().map(Host::name).toList();
        return having.stream()
                .sorted(Comparator.comparing(host -> host.liveness().state() != HostState.UP))
                .flatMap(host -> Stream.ofNullable(host.facts().vms().storage()))
                .flatMap(storage -> Stream.ofNullable(storage.space().get(name))
                        .map(space -> new DatastoreView(
                                name,
                                id,
                                names,
                                space.sizeBytes(),
                                space.sizeBytes() - space.freeBytes(),
                                promised,
                                storage.mostPromised(name))))
                .findFirst()
                .orElse(new DatastoreView(name, id, names, null, null, promised, null));
    }
}
