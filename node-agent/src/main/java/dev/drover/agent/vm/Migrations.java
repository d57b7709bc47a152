package dev.drover.agent.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Datastores;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.disk.DiskCopies;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.migration.ExpectedGuest;
import dev.drover.agent.migration.IncomingDisks;
import dev.drover.agent.migration.MigrationClient;
import dev.drover.agent.migration.MigrationListener;
import dev.drover.agent.migration.OutgoingDisks;
import dev.drover.agent.migration.TargetDescription;
import dev.drover.agent.migration.Transfers;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.SocketPaths;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.DiskMove;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.VolumeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins this host's libvirtd to another's, for as long as one guest takes to move. */
final class Migrations implements AutoCloseable {
    private final VmFiles files;
    private final SocketPaths sockets;
    private final Datastores stores;
    private final VmSetup setup;
    private final Disks disks;
    private final Launcher launcher;
    private final MigrationListener listener;
    private final Transfers transfers;

    Migrations(VmFiles files, SocketPaths sockets, Datastores stores, Disks disks, Launcher launcher, VmSetup setup) {
        this.disks = disks;
        this.launcher = launcher;
        this.files = files;
        this.sockets = sockets;
        this.stores = stores;
        this.setup = setup;
        VmSettings.Incoming incoming = setup.settings().incoming();
        listener = new MigrationListener(
                () -> incoming.findAddress(setup.cluster()), incoming.firstPort(), incoming.lastPort());
        transfers = new Transfers(setup.timing().stall());
    }

    /**
     * Readies this host for a VM, and listens for it.
     *
     * @param word is told that the source's copy is gone, and whether the guest was paused there
     */
    ExpectedGuest open(Order.ReceiveVm order, String domain, Consumer<Boolean> word)
            throws IOException, InterruptedException {
        String id = order.attempt().workload().id();
        DiskMove move = order.disks();
        DiskCopies copies = new DiskCopies(disks);
        if (move != null) {
            copies.prepare(order.attempt(), order.vm(), move);
        }
        String xml = move == null || move.live() ? launcher.expect(id, order.vm(), move) : "";
        GuestSockets own = move != null && move.live() ? launcher.sockets(id) : null;
        Hypervisor.Endpoint daemon = setup.hypervisor().endpoint();
        return listener.open(
                new TargetDescription(
                        domain,
                        xml,
                        daemon.session(),
                        own == null ? null : own.forDaemon().toString()),
                daemon.socket(),
                move == null
                        ? null
                        : new IncomingDisks(
                                name -> copies.create(id, order.vm(), move, name), own == null ? null : own.forAgent()),
                word);
    }

    /** If this throws, the guest may still have left. */
    void send(String id, String domain, Blueprint vm, @Nullable DiskMove move, MigrationClient client)
            throws IOException, InterruptedException {
        Datastore store = stores.of(vm);
        boolean unsafe = store.unsafeMigration();
        for (VolumeFile volume : vm.volumes()) {
            unsafe |= stores.open(volume.sharedDatastore()).unsafeMigration();
        }
        boolean vouched = unsafe;
        List<String> mirrored = move == null
                ? List.of()
                : DiskCopies.mirrored(vm, move).stream()
                        .map(launcher.devices(id, vm, store)::target)
                        .toList();
        AtomicReference<@Nullable GuestSockets> relay = new AtomicReference<>();
        try {
            transfers.send(
                    client,
                    sockets.shortened(files.migrationSocket(id)),
                    move == null
                            ? null
                            : new OutgoingDisks(
                                    new DiskCopies(disks).files(id, vm, move),
                                    target -> relayDirectory(id, target, relay)),
                    setup.timing().forBytes(vm.spec().needs().memoryBytes() + (move == null ? 0 : bytes(vm))),
                    (uri, welcome) -> setup.hypervisor().migrate(domain, uri, welcome, vouched, mirrored));
        } finally {
            GuestSockets made = relay.get();
            if (made != null) {
                Directories.remove(made.forAgent());
            }
        }
    }

    /** Of a stopped VM. */
    void send(MigrationEndpoint target, Blueprint vm, Map<String, Path> all) throws IOException, InterruptedException {
        try (MigrationClient client = new MigrationClient(target)) {
            transfers.send(client, all, setup.timing().forBytes(2 * bytes(vm)));
        }
    }

    /** libvirt has both QEMUs use one path, so the source's finds the target's sockets here, and this agent behind them. */
    private Optional<Path> relayDirectory(
            String id, TargetDescription target, AtomicReference<@Nullable GuestSockets> made) throws IOException {
        String theirs = requireNonNullElse(target.sockets(), "");
        if (target.session() && Files.isDirectory(Path.of(theirs))) {
            return Optional.empty();
        }
        GuestSockets here = GuestSockets.of(setup.hypervisor(), target.domain());
        if (!target.domain().matches("drover-\\p{XDigit}+-" + id)
                || !here.forDaemon().toString().equals(theirs)) {
            throw new IOException(
                    "a running guest's disks move only between agents that run as root; stop the VM to move it");
        }
        // Where both agents have one data directory, the guest has one name, and the sockets of its TPM are here.
        if (Files.notExists(here.forAgent())) {
            disks.accounts().newDirectory(id, here.forAgent());
            made.set(here);
        }
        return Optional.of(here.forAgent());
    }

    private static long bytes(Blueprint vm) {
        return Disk.plan(vm).stream().mapToLong(Disk::sizeBytes).sum();
    }

    @Override
    public void close() {
        listener.close();
    }
}
