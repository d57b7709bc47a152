package dev.drover.agent.vm;

import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.disk.Share;
import dev.drover.agent.host.Cgroups;
import dev.drover.agent.lease.Leases;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.libvirt.Hypervisors;
import dev.drover.agent.libvirt.PrivateDaemon;
import dev.drover.agent.network.GuestNetworks;
import dev.drover.agent.network.Interfaces;
import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Timing;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What differs from host to host, and in tests. */
record VmSetup(
        VmSettings settings,
        Hypervisor hypervisor,
        Accelerator accelerator,
        Supplier<List<String>> bridges,
        Cluster cluster,
        String qemuImg,
        Timing timing,
        Leases leases,
        Isolation isolation) {

    /** Opens the hypervisor, and finds what else this host has for guests. */
    static VmSetup detect(
            VmFiles files,
            VmStore store,
            VmSettings settings,
            boolean leaving,
            Cluster cluster,
            Leases leases,
            Cgroups cgroups)
            throws IOException, InterruptedException {
        GuestAccounts accounts = GuestAccounts.ofThisHost();
        String libvirt = settings.libvirt();

        Optional<String> daemonInUse = store.load().stream()
                .filter(record -> !record.over())
                .flatMap(record -> Stream.ofNullable(record.launch()))
                .map(VmRecord.Launch::daemon)
                .findFirst();
        Hypervisor hypervisor =
                Hypervisors.open(files.privateDaemon(), leaving ? daemonInUse.orElse(libvirt) : libvirt, daemonInUse);
        Accelerator accelerator =
                Accelerator.choose(leaving ? "tcg" : settings.accelerator(), hypervisor, accounts, files.vms());
        if (hypervisor.daemon().equals(Hypervisors.PRIVATE)) {
            requireVisible(settings.datastores(), new PrivateDaemon(files.privateDaemon()));
        }
        return new VmSetup(
                settings,
                hypervisor,
                accelerator,
                GuestNetworks.canFilter() ? Interfaces::bridges : List::of,
                cluster,
                "qemu-img",
                Timing.USUAL,
                leases,
                new Isolation(accounts, GuestNetworks.canFilter(), cgroups));
    }

    private static void requireVisible(List<Share> shares, PrivateDaemon daemon) throws IOException {
        for (Share share : shares) {
            if (daemon.hides(share.path())) {
                throw new IOException("The private libvirtd cannot see " + share.path() + ". Mount the datastore "
                        + share.name() + " elsewhere, or use the system's libvirtd.");
            }
        }
    }
}
