package dev.drover.server.inventory;

import static java.util.Objects.requireNonNull;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.VmTable;
import dev.drover.persistence.catalog.Follower;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.State;
import dev.drover.server.vm.Vm;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/**
 * What a VM keeps from others: all that it has, and all that an operation under way is giving it. The API sets those things
 * aside before it tells the VM, and the catalog frees them when the VM has let go.
 */
public record Holdings(Vm vm) {
    /** Makes the tables follow each VM, in the transaction that lists its change. */
    public static final class Keeper implements Follower<State> {
        @Override
        @SuppressWarnings("ReferenceEquality") // An event that changes nothing of these hands on the same object.
        public boolean minds(Change<State> change) {
            return change.before() instanceof Vm was
                    && change.after() instanceof Vm now
                    && (was.blueprint() != now.blueprint()
                            || was.payer() != now.payer()
                            || was.operation() != now.operation()
                            || !now.blueprint().volumes().isEmpty());
        }

        @Override
        public void follow(Handle handle, List<Change<State>> changes) {
            for (Change<State> change : changes) {
                new Holdings((Vm) change.after())
                        .replace(new Holdings((Vm) change.before()), new Inventory.Tables(handle));
            }
        }
    }

    private record Promise(String owner, String datastore, long diskBytes) {}

    private record Volume(
            VolumeFile file, long sizeBytes, @Nullable String host, boolean made) {}

    /** Frees whatever was set aside for a change that never reached the VM. */
    public void settle(Inventory.Tables tables) {
        for (VmTable.Held kind : VmTable.Held.values()) {
            release(tables, kind, tables.vms().held(id(), kind));
        }
        store(tables, promise());
        volumes().forEach(volume -> tables.volumes().resize(volume.file().id(), volume.sizeBytes()));
        vm.blueprint()
                .firewalls()
                .forEach(firewall -> tables.vms().useFirewall(id(), firewall.id(), firewall.revision()));
    }

    private void replace(Holdings before, Inventory.Tables tables) {
        for (VmTable.Held kind : VmTable.Held.values()) {
            release(tables, kind, before.keys(kind));
        }
        // What was set aside for an operation that has failed is given back.
        boolean settled = before.vm.underWay() != null && vm.underWay() == null;
        if (settled || !promise().equals(before.promise())) {
            store(tables, promise());
        }
        volumes().stream()
                .filter(volume -> settled || !before.volumes().contains(volume))
                .forEach(volume -> store(tables, volume));
        vm.blueprint().firewalls().stream()
                .filter(firewall -> !before.vm.blueprint().firewalls().contains(firewall))
                .forEach(firewall -> tables.vms().useFirewall(id(), firewall.id(), firewall.revision()));
    }

    private void release(Inventory.Tables tables, VmTable.Held kind, List<String> had) {
        List<String> kept = keys(kind);
        had.stream()
                .filter(key -> !kept.contains(key))
                .forEach(key -> tables.vms().release(id(), kind, key));
    }

    private void store(Inventory.Tables tables, Promise promise) {
        tables.vms().set(id(), promise.owner(), promise.datastore(), promise.diskBytes());
    }

    private static void store(Inventory.Tables tables, Volume volume) {
        tables.volumes().resize(volume.file().id(), volume.sizeBytes());
        tables.volumes().locate(volume.file().id(), volume.file().copy(), volume.host(), volume.made());
    }

    private List<String> keys(VmTable.Held kind) {
        return blueprints()
                .flatMap(held -> switch (kind) {
                    case IMAGE -> held.images().stream().map(ImageView::name);
                    case CARD -> held.nics().stream().map(NicView::mac);
                    case FIREWALL -> held.firewalls().stream().map(firewall -> Long.toString(firewall.id()));
                    case VOLUME -> held.volumes().stream().map(volume -> Long.toString(volume.id()));
                })
                .toList();
    }

    private Promise promise() {
        return new Promise(
                vm.owner(),
                vm.blueprint().datastore(),
                blueprints().mapToLong(Blueprint::diskBytes).max().orElseThrow());
    }

    /** One that is only being attached may have a file already, and so has a host. */
    private List<Volume> volumes() {
        Placement placement = vm.placement();
        Map<Long, Volume> all = new TreeMap<>();
        blueprints()
                .forEach(held -> held.spec().disks().stream()
                        .filter(disk -> disk.volume() != null)
                        .forEach(disk -> {
                            VolumeFile file = held.volume(requireNonNull(disk.volume()));
                            String host = file.host() != null || placement == null ? file.host() : placement.host();
                            all.putIfAbsent(
                                    file.id(),
                                    new Volume(
                                            file,
                                            held.diskBytes(disk),
                                            host,
                                            vm.hasDisks()
                                                    && vm.blueprint().volumes().contains(file)));
                        }));
        return List.copyOf(all.values());
    }

    private Stream<Blueprint> blueprints() {
        return Stream.concat(Stream.of(vm.blueprint()), vm.intended().stream());
    }

    private long id() {
        return Long.parseLong(vm.id());
    }
}
