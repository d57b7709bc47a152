package dev.drover.server.api.vm;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.scheduler.RestoreGuard;
import dev.drover.server.api.storage.DatastoreRoutes;
import dev.drover.server.entity.Address;
import dev.drover.server.host.Host;
import dev.drover.server.inventory.Equipment;
import dev.drover.server.quota.Budget;
import dev.drover.server.quota.Budgets;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.vm.Vm;
import dev.drover.server.vm.VmCommand;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sets aside what a VM is to hold, before it is told: its images, addresses, volumes and firewalls, and the room for its disks. */
public record VmClaims(
        Budgets budgets,
        DatastoreRoutes datastores,
        Inventory inventory,
        Lists lists,
        SiteRules rules,
        EntityRouter entities) {

    /** What the disks in a datastore may add up to. */
    private record DatastoreLimit(String datastore, long bytes) {}

    private interface Step<T> {
        T take(Inventory.Tables tables, Budget budget, DatastoreLimit most);
    }

    /** Empty if an earlier try has created it. */
    CompletableFuture<Optional<Blueprint>> claim(long id, VmSpec spec, String owner, long specBytes) {
        boolean shares = !spec.cards().isEmpty() || spec.volumes().findAny().isPresent();
        String store = requireNonNullElse(spec.datastore(), VmSpec.LOCAL);
        return budgets.of(owner)
                .thenCompose(budget -> budgets.requireRoomForWork(budget, specBytes))
                .thenCompose(
                        room -> shares ? new RestoreGuard(lists, entities).requireHostsHeard() : completedFuture(null))
                .thenCompose(heard -> rules.entriesFor(owner))
                .thenCompose(entries -> counting(owner, store, shares, (tables, budget, most) -> {
                    if (!tables.admit(id)) {
                        return Optional.empty();
                    }
                    tables.freeAbandoned();
                    // Its addresses count as its owner's from here on.
                    tables.vms().set(id, owner, store, 0);
                    Blueprint vm = new Equipment(tables, id, budget, entries).forNew(spec);
                    tables.vms().set(id, owner, vm.datastore(), vm.diskBytes());
                    requireRoom(tables, budget, most);
                    return Optional.of(vm);
                }));
    }

    /** The VM's own rules are tried first, so that nothing stays set aside for what it would refuse. */
    CompletableFuture<VmCommand> change(Vm vm, Blueprint wanted, String what, @Nullable String key) {
        long id = Long.parseLong(vm.id());
        Blueprint had = vm.blueprint();
        long growth = wanted.spec().disks().stream()
                .filter(disk -> disk.volume() == null
                        && !had.spec().numberedDisks().containsKey(requireNonNullElse(disk.number(), 0)))
                .mapToLong(disk -> requireNonNullElse(disk.sizeBytes(), 0L))
                .sum();
        return requireLocalRoom(vm, had.datastore(), growth)
                .thenCompose(room -> new RestoreGuard(lists, entities).requireHostsHeard())
                .thenCompose(heard -> rules.entriesFor(vm.owner()))
                .thenCompose(entries -> counting(vm.owner(), had.datastore(), true, (tables, budget, most) -> {
                    tables.vms().beginChange(id);
                    long before = tables.vms().diskBytesOf(vm.owner());
                    Blueprint next = new Equipment(tables, id, budget, entries).forChange(wanted);
                    tables.vms().set(id, vm.owner(), had.datastore(), Math.max(had.diskBytes(), next.diskBytes()));
                    if (tables.vms().diskBytesOf(vm.owner()) > before) {
                        requireRoom(tables, budget, most);
                    }
                    return allowed(
                            vm,
                            new VmCommand.Operate(
                                    new VmOperation.ChangeDevices(had.devices(), next.devices(), key), what));
                }));
    }

    /** For a disk that is to grow. */
    CompletableFuture<VmCommand> resize(Vm vm, VmResize sizes) {
        VmCommand command = allowed(vm, new VmCommand.Resize(sizes));
        Blueprint had = vm.blueprint();
        DiskSpec disk = had.spec().numberedDisks().get(requireNonNullElse(sizes.disk(), 0));
        long growth = sizes.diskSizeBytes() == null || disk == null ? 0 : sizes.diskSizeBytes() - had.diskBytes(disk);
        if (disk == null || growth <= 0) {
            return completedFuture(command);
        }
        VolumeFile volume = disk.volume() == null ? null : had.volume(disk.volume());
        String store = volume == null ? had.datastore() : volume.datastore();
        return requireLocalRoom(vm, store, growth)
                .thenCompose(room -> promising(vm, vm.owner(), store, command, tables -> {
                    if (volume == null) {
                        tables.vms().set(Long.parseLong(vm.id()), vm.owner(), store, had.diskBytes() + growth);
                    } else {
                        tables.volumes().resize(volume.id(), had.diskBytes(disk) + growth);
                    }
                }));
    }

    /** For a VM whose disks are to count for another owner, or in another datastore. */
    CompletableFuture<VmCommand> transfer(Vm vm, String owner, String datastore, VmCommand command) {
        return promising(vm, owner, datastore, allowed(vm, command), tables -> {
            vm.blueprint()
                    .firewalls()
                    .forEach(firewall -> Checks.require(
                            tables.firewalls()
                                    .named(firewall.name(), owner)
                                    .filter(found -> found.id() == firewall.id())
                                    .isPresent(),
                            "VM " + vm.id() + " is behind the firewall '" + firewall.name() + "', which is not " + owner
                                    + "'s.",
                            "Put it behind a shared one first."));
            tables.images().handOver(Long.parseLong(vm.id()), owner);
            tables.vms()
                    .set(
                            Long.parseLong(vm.id()),
                            owner,
                            datastore,
                            vm.blueprint().diskBytes());
        });
    }

    /** For a new volume. */
    public <T> CompletableFuture<T> adding(String owner, String datastore, Function<Inventory.Tables, T> add) {
        return counting(owner, datastore, true, (tables, budget, most) -> {
            T added = add.apply(tables);
            requireRoom(tables, budget, most);
            return added;
        });
    }

    private CompletableFuture<VmCommand> promising(
            Vm vm, String owner, String datastore, VmCommand command, Consumer<Inventory.Tables> promise) {
        return adding(owner, datastore, tables -> {
            tables.vms().beginChange(Long.parseLong(vm.id()));
            promise.accept(tables);
            return command;
        });
    }

    private static VmCommand allowed(Vm vm, VmCommand command) {
        Refusal refusal = vm.decide(command, Instant.now()).refusal();
        if (refusal != null) {
            throw refusal.exception();
        }
        return command;
    }

    /** It is the catalog that frees what a VM had, so that comes first wherever something is counted. */
    private <T> CompletableFuture<T> counting(String owner, String store, boolean sharesMore, Step<T> step) {
        String shared = store.equals(VmSpec.LOCAL) ? null : store;
        return budgets.of(owner).thenCompose(budget -> {
            boolean ofOwner = sharesMore || budget.quota().diskBytes() != null;
            return (shared != null || budget.sharesDatastores()
                            ? datastores.mostPromised(shared)
                            : completedFuture(Long.MAX_VALUE))
                    .thenCompose(most -> {
                        Function<Inventory.Tables, T> locked = tables -> {
                            if (ofOwner) {
                                tables.vms().lock(owner);
                            }
                            if (shared != null) {
                                tables.vms().lock("/" + shared);
                            }
                            return step.take(tables, budget, new DatastoreLimit(store, most));
                        };
                        return ofOwner || shared != null
                                ? lists.fresh(catalog -> inventory.transact(locked))
                                : inventory.transact(locked);
                    });
        });
    }

    private static void requireRoom(Inventory.Tables tables, Budget budget, DatastoreLimit most) {
        if (budget.quota().diskBytes() != null) {
            budget.requireDisks(tables.vms().diskBytesOf(budget.user()));
            budget.requireShareOf(
                    most.datastore(), tables.vms().diskBytesOf(budget.user(), most.datastore()), most.bytes());
        }
        if (!most.datastore().equals(VmSpec.LOCAL)) {
            DatastoreRoutes.requireRoom(most.datastore(), tables.vms().diskBytesIn(most.datastore()), most.bytes());
        }
    }

    private CompletableFuture<Void> requireLocalRoom(Vm vm, String datastore, long growth) {
        return vm.run() == null || growth == 0 || !datastore.equals(VmSpec.LOCAL)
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
