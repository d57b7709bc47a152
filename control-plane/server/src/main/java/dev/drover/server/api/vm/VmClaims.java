package dev.drover.server.api.vm;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.scheduler.RestoreGuard;
import dev.drover.server.api.storage.DatastoreRoutes;
import dev.drover.server.entity.Address;
import dev.drover.server.host.Host;
import dev.drover.server.image.ImageStore;
import dev.drover.server.network.Addresses;
import dev.drover.server.quota.Budget;
import dev.drover.server.quota.Budgets;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.vm.Vm;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** Sets aside what a VM keeps until it is deleted: its images, its addresses and the room for its disks. */
public record VmClaims(
        Budgets budgets, DatastoreRoutes datastores, Inventory inventory, Lists lists, EntityRouter entities) {

    /** Empty if an earlier try has created it. The entries are those that stand for the owner in a list of users. */
    CompletableFuture<Optional<Blueprint>> claim(
            long id, VmSpec spec, String owner, Set<String> entries, long specBytes) {
        return budgets.of(owner)
                .thenCompose(budget -> budgets.requireRoomForWork(budget, specBytes)
                        .thenCompose(room -> spec.cards().isEmpty()
                                ? completedFuture(null)
                                : new RestoreGuard(lists, entities).requireHostsHeard())
                        .thenCompose(heard -> counting(
                                budget, spec, (tables, most) -> claim(tables, id, spec, budget, entries, most))));
    }

    /** It is the catalog that frees what a deleted VM had, so that comes first wherever something is counted. */
    private <T> CompletableFuture<T> counting(Budget budget, VmSpec spec, BiFunction<Inventory.Tables, Long, T> step) {
        boolean ofOwner = !spec.cards().isEmpty() || budget.quota().diskBytes() != null;
        String shared = spec.sharedDatastore();
        return (shared != null || budget.sharesDatastores()
                        ? datastores.mostPromised(shared)
                        : completedFuture(Long.MAX_VALUE))
                .thenCompose(most -> {
                    Function<Inventory.Tables, T> locked = tables -> {
                        if (ofOwner) {
                            tables.vms().lock(budget.user());
                        }
                        if (shared != null) {
                            tables.vms().lock("/" + shared);
                        }
                        return step.apply(tables, most);
                    };
                    return ofOwner || shared != null
                            ? lists.fresh(catalog -> inventory.transact(locked))
                            : inventory.transact(locked);
                });
    }

    private static Optional<Blueprint> claim(
            Inventory.Tables tables, long id, VmSpec spec, Budget budget, Set<String> entries, long most) {
        if (!tables.admit(id)) {
            return Optional.empty();
        }
        tables.freeAbandoned();
        String owner = budget.user();
        Blueprint vm = new Blueprint(
                spec,
                ImageStore.hold(tables.images(), id, owner, entries, spec.disks()),
                new Addresses(tables.networks(), id).take(spec.cards()));
        promise(tables, id, vm, vm.diskBytes(), budget, most);
        for (NicView nic : vm.nics()) {
            budget.requireAddresses(
                    tables.vms().addressesOf(owner),
                    tables.networks().named(nic.network()).orElseThrow(),
                    tables.vms().addressesOf(owner, nic.network()),
                    entries);
        }
        return Optional.of(vm);
    }

    private static long promise(Inventory.Tables tables, long id, Blueprint vm, long bytes, Budget budget, long most) {
        tables.vms().set(id, budget.user(), vm.datastore(), bytes);
        if (budget.quota().diskBytes() != null) {
            budget.requireDisks(tables.vms().diskBytesOf(budget.user()));
            budget.requireShareOf(vm.datastore(), tables.vms().diskBytesOf(budget.user(), vm.datastore()), most);
        }
        if (vm.spec().sharedDatastore() != null) {
            DatastoreRoutes.requireRoom(vm.datastore(), tables.vms().diskBytesIn(vm.datastore()), most);
        }
        return bytes;
    }

    /** The growth is promised first, and then put right by what the VM says. */
    <T> CompletableFuture<T> resize(Vm vm, VmResize sizes, Supplier<CompletableFuture<T>> resize) {
        int index = requireNonNullElse(sizes.disk(), 0);
        if (sizes.diskSizeBytes() == null || index >= vm.spec().disks().size()) {
            return resize.get();
        }
        long growth = sizes.diskSizeBytes() - vm.blueprint().diskBytes(index);
        long id = Long.parseLong(vm.id());
        return growth <= 0
                ? resize.get()
                : requireLocalRoom(vm, growth)
                        .thenCompose(room -> budgets.of(vm.owner()))
                        .thenCompose(budget -> counting(
                                budget,
                                vm.spec(),
                                (tables, most) -> promise(
                                        tables,
                                        id,
                                        vm.blueprint(),
                                        vm.blueprint().diskBytes() + growth,
                                        budget,
                                        most)))
                        .thenCompose(promised -> {
                            CompletableFuture<T> resized = resize.get();
                            return resized.handle((done, failure) -> id)
                                    .thenCompose(same -> entities.read(Address.of(Workload.vm(vm.id()))))
                                    .thenCompose(now -> inventory.transact(tables -> tables.vms()
                                            .set(
                                                    id,
                                                    vm.owner(),
                                                    vm.blueprint().datastore(),
                                                    ((Vm) now).blueprint().diskBytes())))
                                    .thenCompose(counted -> resized);
                        });
    }

    private CompletableFuture<Void> requireLocalRoom(Vm vm, long growth) {
        return vm.run() == null || vm.spec().sharedDatastore() != null
                ? completedFuture(null)
                : entities.read(Address.host(vm.run().placement().host())).thenAccept(state -> {
                    if (state instanceof Host host && host.facts().vms().storage() != null) {
                        DatastoreRoutes.requireRoom(
                                VmSpec.LOCAL,
                                Math.max(
                                                host.capacity().localDiskBytes(),
                                                vm.blueprint().diskBytes())
                                        + growth,
                                host.facts().vms().storage().mostPromised(VmSpec.LOCAL));
                    }
                });
    }
}
