package dev.drover.server.api.vm;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.vm.SnapshotSpec;
import dev.drover.protocol.api.vm.SnapshotView;
import dev.drover.protocol.api.vm.VmMigrate;
import dev.drover.protocol.api.vm.VmMove;
import dev.drover.protocol.api.vm.VmSaveDisk;
import dev.drover.protocol.api.vm.VmStop;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Address;
import dev.drover.server.host.Host;
import dev.drover.server.image.ImageStore;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.vm.VmCommand;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The routes of a VM's operations: what its host does for it, one at a time, after the request is answered. */
public final class VmOperationRoutes implements Resource {
    private final VmRoutes vms;
    private final ImageStore images;
    private final VmClaims claims;
    private final EntityRouter entities;

    public VmOperationRoutes(VmRoutes vms, ImageStore images, VmClaims claims, EntityRouter entities) {
        this.claims = claims;
        this.vms = vms;
        this.images = images;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("rebootVm", "POST /v1/vms/{id}/reboot", Access.USER)
                        .summary("Stop a guest and boot it again, in its slot")
                        .mayTake(Body.json(VmStop.class))
                        .gives(200, Body.json(VmView.class))
                        .to(call -> operate(call, new VmOperation.Reboot(VmRoutes.graceSeconds(call)), null)),
                Route.of("migrateVm", "POST /v1/vms/{id}/migrate", Access.USER)
                        .summary("Move a running guest to another host, or any VM with its local disks")
                        .mayTake(Body.json(VmMigrate.class))
                        .gives(200, Body.json(VmView.class))
                        .to(this::migrate),
                Route.of("moveVm", "POST /v1/vms/{id}/move", Access.USER)
                        .summary("Move a VM's own disks to another datastore. A running guest migrates as they move")
                        .takes(Body.json(VmMove.class))
                        .gives(200, Body.json(VmView.class))
                        .to(this::move),
                Route.of("backUpVm", "POST /v1/vms/{id}/backups", Access.USER)
                        .summary(
                                "Have a VM's host make a backup, which can be downloaded once that operation has succeeded")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> operate(call, new VmOperation.Backup(), null)),
                Route.of("saveDisk", "POST /v1/vms/{id}/save-disk", Access.USER)
                        .summary("Make an image from a stopped VM's disk")
                        .takes(Body.json(VmSaveDisk.class))
                        .gives(200, Body.json(VmView.class))
                        .to(this::saveDisk),
                Route.of("takeSnapshot", "POST /v1/vms/{id}/snapshots", Access.USER)
                        .summary("Take a snapshot of a VM's disks")
                        .takes(Body.json(SnapshotSpec.class))
                        .gives(200, Body.json(VmView.class))
                        .to(call -> operate(
                                call,
                                VmOperation.TakeSnapshot.BY_NAME,
                                call.body(SnapshotSpec.class).checked().name())),
                Route.of("listSnapshots", "GET /v1/vms/{id}/snapshots", Access.VIEWER)
                        .summary("List a VM's snapshots")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(SnapshotView.class))
                        .to(this::snapshots),
                Route.of("revertVm", "POST /v1/vms/{id}/snapshots/{name}/revert", Access.USER)
                        .summary("Put the disks back as they were; a running guest boots again")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> operate(call, VmOperation.Revert.BY_NAME, call.path("name"))),
                Route.of("deleteSnapshot", "DELETE /v1/vms/{id}/snapshots/{name}", Access.USER)
                        .summary("Delete a snapshot")
                        .gives(200, Body.json(VmView.class))
                        .to(call -> operate(call, VmOperation.DeleteSnapshot.BY_NAME, call.path("name"))));
    }

    private CompletableFuture<Page<SnapshotView>> snapshots(Call call) {
        long after = call.afterNumber();
        return vms.find(call)
                .thenApply(vm -> Pages.of(
                        call,
                        vm.snapshots().stream().filter(snapshot -> snapshot.number() > after),
                        snapshot -> Long.toString(snapshot.number())));
    }

    private CompletableFuture<VmView> operate(Call call, VmOperation operation, @Nullable String subject) {
        return vms.own(call)
                .thenCompose(vm -> requireHost(vm.placement())
                        .thenCompose(up -> vms.act(call, vm, new VmCommand.Operate(operation, subject))));
    }

    /** An operation has no deadline, since its host may be at work on the disks. So none is begun on a host that is known to be away. */
    CompletableFuture<Void> requireHost(@Nullable Placement placement) {
        return placement == null
                ? completedFuture(null)
                : entities.read(Address.host(placement.host())).thenAccept(state -> {
                    if (state instanceof Host host && host.liveness().state() != HostState.ASLEEP) {
                        HostRoutes.up(host);
                    }
                });
    }

    private CompletableFuture<VmView> move(Call call) {
        String datastore = call.body(VmMove.class).checked().datastore();
        return vms.own(call)
                .thenCompose(vm -> requireHost(vm.placement())
                        .thenCompose(up -> claims.datastores().idOf(datastore))
                        .thenCompose(id -> claims.transfer(
                                vm,
                                vm.owner(),
                                datastore,
                                new VmCommand.Operate(
                                        new VmOperation.MoveDisks(datastore, id.orElse(null)), datastore)))
                        .thenCompose(command -> vms.act(call, vm, command)));
    }

    /** The name is checked now to spare the host the work, and for good when the disk arrives. */
    private CompletableFuture<VmView> saveDisk(Call call) {
        VmSaveDisk save = call.body(VmSaveDisk.class).checked();
        return vms.own(call)
                .thenCompose(vm -> images.owned(save.image(), vm.owner()).thenApply(namesake -> {
                    if (namesake.isPresent() && vm.underWay() == null) {
                        throw ImageStore.nameTaken(save.image()).exception();
                    }
                    return vm;
                }))
                .thenCompose(vm ->
                        operate(call, new VmOperation.SaveDisk(requireNonNullElse(save.disk(), 0)), save.image()));
    }

    private CompletableFuture<VmView> migrate(Call call) {
        VmMigrate asked =
                call.bodyOr(new VmMigrate(null, false), VmMigrate.class).checked();
        String host = asked.host();
        VmCommand migrate = new VmCommand.Operate(
                asked.withDisks() ? VmOperation.SendDisks.BY_NAME : VmOperation.Migrate.BY_NAME, host);
        if (host == null) {
            return vms.act(call, migrate);
        }
        return vms.own(call)
                .thenCompose(vm -> entities.read(Address.host(host)))
                .thenCompose(target -> {
                    if (!(target instanceof Host known) || known.service().isRemoved()) {
                        throw Refusal.invalid("There is no host '" + host + "'.", "See drover host list.")
                                .exception();
                    }
                    return vms.act(call, migrate);
                });
    }
}
