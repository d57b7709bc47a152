package dev.drover.server.api.storage;

import static java.util.Objects.requireNonNull;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.VolumeTable;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.storage.VolumeSpec;
import dev.drover.protocol.api.storage.VolumeView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.inventory.Volumes;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** {@code /v1/volumes}. It is the catalog that frees a volume, so that must be fresh first. */
public record VolumeRoutes(
        Room room, DatastoreRoutes datastores, Inventory inventory, Lists lists, Runnable whenDeleted)
        implements Resource {
    /** Runs a change that must leave its owner and its datastore within their limits. */
    public interface Room {
        CompletableFuture<VolumeView> adding(
                String owner, String datastore, Function<Inventory.Tables, VolumeView> add);
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addVolume", "POST /v1/volumes", Access.USER)
                        .summary("Add a blank volume")
                        .takes(Body.json(VolumeSpec.class))
                        .gives(201, Body.json(VolumeView.class))
                        .to(this::add),
                Route.of("listVolumes", "GET /v1/volumes", Access.VIEWER)
                        .summary("List the caller's volumes or, as an operator, all")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(VolumeView.class))
                        .to(this::list),
                Route.of("showVolume", "GET /v1/volumes/{name}", Access.VIEWER)
                        .summary("Show a volume")
                        .query(Parameter.OWNER)
                        .gives(200, Body.json(VolumeView.class))
                        .to(call -> fresh(call, volumes -> Volumes.view(volumes.named(call.path("name"))))),
                Route.of("deleteVolume", "DELETE /v1/volumes/{name}", Access.USER)
                        .summary("Delete a volume that is attached to no VM, with its data")
                        .query(Parameter.OWNER)
                        .to(this::delete));
    }

    private CompletableFuture<VolumeView> add(Call call) {
        VolumeSpec spec = call.body(VolumeSpec.class).checked();
        String owner = call.caller().name();
        String datastore = requireNonNull(spec.datastore());
        return datastores
                .idOf(datastore)
                .thenCompose(known ->
                        room.adding(owner, datastore, tables -> Volumes.view(new Volumes(tables, owner).add(spec))));
    }

    private CompletableFuture<Page<VolumeView>> list(Call call) {
        Call.NameAndOwner after = call.afterNameAndOwner();
        int limit = call.limit();
        return fresh(
                call,
                volumes -> Pages.of(
                        volumes
                                .tables()
                                .volumes()
                                .after(after.name(), after.owner(), call.listedUser(), limit + 1)
                                .stream()
                                .map(Volumes::view)
                                .toList(),
                        limit,
                        volume -> new Call.NameAndOwner(volume.name(), volume.owner()).toString()));
    }

    private CompletableFuture<Void> delete(Call call) {
        return fresh(call, volumes -> {
                    volumes.tables().freeAbandoned();
                    VolumeTable.Volume volume = volumes.unattached(call.path("name"), null);
                    volumes.tables().volumes().markDeleted(volume.id());
                    volumes.tables()
                            .note(call.caller().name(), "delete-volume", volume.name() + " of " + volume.owner());
                    return volume;
                })
                .thenRun(whenDeleted);
    }

    private <T> CompletableFuture<T> fresh(Call call, Function<Volumes, T> work) {
        String owner = call.owner("That volume");
        return lists.fresh(catalog -> inventory.transact(tables -> work.apply(new Volumes(tables, owner))));
    }
}
