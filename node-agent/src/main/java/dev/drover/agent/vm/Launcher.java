package dev.drover.agent.vm;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.libvirt.Hypervisors;
import dev.drover.agent.seed.Seeds;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Boots domains, a bounded number at once: beyond a few for each core, more only makes every start slower. */
public final class Launcher {

    private final VmRunner.Setup setup;
    private final Disks disks;
    private final ConsoleLogs logs;
    private final DomainXml domains;
    private final LeanStart lean;
    private final Semaphore turns;
    private final PortFilter ports;

    public Launcher(
            VmRunner.Setup setup, Disks disks, ConsoleLogs logs, DomainXml domains, LeanStart lean, PortFilter ports) {
        this.ports = ports;

        this.setup = setup;
        this.disks = disks;
        this.logs = logs;
        this.domains = domains;
        this.lean = lean;
        this.turns = new Semaphore(setup.settings().starts(), true);
    }

    /**
     * One that has leases is left paused, until the fence knows its QEMU.
     *
     * @param guarded the disks, under those leases
     * @param mayGiveUp libvirt has not heard of this attempt, so a silent daemon is not waited for: see {@link NotSentException}
     */
    void boot(Attempt attempt, Blueprint vm, Disks guarded, boolean mayGiveUp)
            throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = guarded.ready(attempt, vm);
        List<Path> cds = cds(id, vm, store);
        if (mayGiveUp) {
            requireAnswer(id);
        }
        setup.isolation().accounts().giveCds(id, cds);
        String xml = describe(id, vm, store, cds);
        turns.acquire();
        // A start that hangs gives up its turn.
        CompletableFuture<Boolean> turn = new CompletableFuture<Boolean>()
                .completeOnTimeout(false, setup.timing().turn().toMillis(), TimeUnit.MILLISECONDS);
        var unused = turn.thenRun(turns::release);
        try {
            if (mayGiveUp && setup.hypervisor().isSilent()) {
                throw new NotSentException(null);
            }
            // The wait for a turn can outlast the leases, and even a paused QEMU opens the disks for writing.
            guarded.requireLeases();
            setup.hypervisor()
                    .start(domains.name(id), xml, !vm.spec().leaseUses().isEmpty());
        } finally {
            turn.complete(true);
        }
        weigh(id, vm);
    }

    /** Gives its QEMU the share of the CPUs that the host's ledger has for it. */
    void weigh(String id, Blueprint vm) {
        Cpus share = new Cpus(
                (long) (vm.spec().needs().cpus().millis() / setup.settings().cpuOvercommit()));
        if (!setup.isolation().cgroups().directories().isEmpty()) {
            setup.hypervisor()
                    .processes(domains.name(id))
                    .forEach(qemu -> setup.isolation().cgroups().weigh("vm-" + id, share, qemu.pid()));
        }
    }

    /** Once its QEMU is gone. */
    void cleanUp(String id) {
        setup.isolation().cgroups().remove("vm-" + id);
    }

    /** A start cannot be taken back from a daemon that hangs, whereas a question can be left unanswered. */
    private void requireAnswer(String id) throws NotSentException, InterruptedException {
        try {
            setup.hypervisor().state(domains.name(id));
        } catch (IOException e) {
            throw new NotSentException(e);
        }
    }

    private static List<Path> cds(String id, Blueprint vm, Datastore store) throws IOException, InterruptedException {
        try {
            return Seeds.write(id, vm, store.home(id));
        } catch (IOException e) {
            throw store.id() != null && Failures.isFullDisk(e)
                    ? e
                    : new HostFault("it cannot make guests' CDs", Failures.describe(e));
        }
    }

    /** Defines the domain of a guest that is to migrate here, and leaves its disks and CDs as they are. */
    String expect(String id, Blueprint vm) throws IOException, InterruptedException {
        Datastore store = disks.linked(id, vm);
        String xml = describe(id, vm, store, Directories.list(store.home(id), "*.iso"));
        setup.hypervisor().define(domains.name(id), xml);
        return xml;
    }

    private String describe(String id, Blueprint vm, Datastore store, List<Path> cds)
            throws IOException, InterruptedException {
        for (NicView nic : vm.nics()) {
            if (!setup.bridges().get().contains(nic.bridge())) {
                throw new HostFault("it lacks the bridge " + nic.bridge(), "this host has no bridge " + nic.bridge());
            }
        }
        logs.share(id, vm.spec().sharedDatastore());
        // Made here, or a system daemon would make it as root and the agent could not read it.
        Files.write(store.console(id), new byte[0], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        setup.isolation().accounts().admit(store, id);
        if (setup.hypervisor().daemon().equals(Hypervisors.SYSTEM)) {
            setup.isolation().accounts().admitToSystemDaemon();
        }
        if (setup.isolation().filtersPorts() && !vm.nics().isEmpty()) {
            ports.allow(vm.nics());
        }
        return domains.describe(
                setup.cluster().id(), id, vm, store, cds.stream().sorted().toList(), lean.await());
    }
}
