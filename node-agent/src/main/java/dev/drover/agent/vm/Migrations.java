package dev.drover.agent.vm;

import dev.drover.agent.disk.Datastores;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.migration.ExpectedGuest;
import dev.drover.agent.migration.MigrationClient;
import dev.drover.agent.migration.MigrationListener;
import dev.drover.agent.migration.TargetDescription;
import dev.drover.agent.migration.Transfers;
import dev.drover.protocol.agent.Blueprint;
import java.io.IOException;
import java.net.InetAddress;
import java.util.function.Consumer;

/** Joins this host's libvirtd to another's, for as long as one guest takes to move. */
final class Migrations implements AutoCloseable {
    private final VmFiles files;
    private final SocketPaths sockets;
    private final Datastores stores;
    private final VmRunner.Setup setup;
    private final MigrationListener listener;
    private final Transfers transfers;

    Migrations(VmFiles files, SocketPaths sockets, Datastores stores, VmRunner.Setup setup) {
        this.files = files;
        this.sockets = sockets;
        this.stores = stores;
        this.setup = setup;
        VmSettings.Incoming incoming = setup.settings().incoming();
        listener = new MigrationListener(
                () -> incoming.address() == null
                        ? setup.cluster().ownAddress()
                        : InetAddress.getByName(incoming.address()),
                incoming.firstPort(),
                incoming.lastPort());
        transfers = new Transfers(setup.timing().stall());
    }

    /** @param word is told that the source's copy is gone, and whether the guest was paused there */
    ExpectedGuest open(String domain, String xml, Consumer<Boolean> word) throws IOException {
        Hypervisor.Endpoint daemon = setup.hypervisor().endpoint();
        return listener.open(new TargetDescription(domain, xml, daemon.session()), daemon.socket(), word);
    }

    /** If this throws, the guest may still have left. */
    void send(String id, String domain, Blueprint vm, MigrationClient visit) throws IOException, InterruptedException {
        boolean unsafe = stores.of(vm).unsafeMigration();
        transfers.send(
                visit,
                sockets.shortened(files.migrationSocket(id)),
                setup.timing().forBytes(vm.spec().needs().memoryBytes()),
                (uri, welcome) -> setup.hypervisor().migrate(domain, uri, welcome, unsafe));
    }

    @Override
    public void close() {
        listener.close();
    }
}
