package dev.drover.agent.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.libvirt.Hypervisors;
import dev.drover.agent.libvirt.Models;
import dev.drover.agent.network.Card;
import dev.drover.agent.network.GuestNetworks;
import dev.drover.agent.seed.Seeds;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.DiskMove;
import dev.drover.protocol.agent.MachineModel;
import dev.drover.protocol.api.vm.HardwareSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Boots domains, a bounded number at once: beyond a few for each core, more only makes every start slower. */
final class Launcher {
    private static final Logger LOG = LoggerFactory.getLogger(Launcher.class);

    private final VmSetup setup;
    private final Disks disks;
    private final ConsoleLogs logs;
    private final DomainXml domains;
    private final LeanStart lean;
    private final Semaphore turns;
    private final GuestNetworks networks;
    private final HostModels models;

    Launcher(
            VmSetup setup,
            Disks disks,
            ConsoleLogs logs,
            DomainXml domains,
            LeanStart lean,
            GuestNetworks networks,
            HostModels models) {
        this.networks = networks;
        this.models = models;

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
     * @return what it was booted with
     */
    MachineModel boot(Attempt attempt, Blueprint vm, Disks guarded, boolean mayGiveUp)
            throws IOException, InterruptedException {
        String id = attempt.workload().id();
        Datastore store = guarded.ready(attempt, vm);
        List<Path> cds = cds(id, vm, store);
        if (mayGiveUp) {
            requireAnswer(id);
        }
        setup.isolation().accounts().giveFiles(id, cds);
        keepFirmwareState(id, vm, store);
        DomainXml.Parts parts = parts(id, vm, store);
        String xml = describe(id, vm, store, cds, parts);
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
        return parts.model();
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
    void cleanUp(String id) throws InterruptedException {
        setup.isolation().cgroups().remove("vm-" + id);
        try {
            try {
                networks.connect(id, List.of());
            } finally {
                sockets(id).remove();
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove all that VM {} needed: {}", id, Failures.describe(e));
        }
    }

    GuestSockets sockets(String id) throws IOException {
        return GuestSockets.of(setup.hypervisor(), domains.name(id));
    }

    DeviceXml devices(String id, Blueprint vm, Datastore store) {
        return new DeviceXml(id, vm, store, disks, networks);
    }

    /** Before a port is added, and after one is gone. */
    void connect(String id, List<Card> cards) throws IOException, InterruptedException {
        for (Card card : cards) {
            String bridge = card.nic().bridge();
            if (!card.nic().isOnDroversBridge() && !setup.bridges().get().contains(bridge)) {
                throw new HostFault("it lacks the bridge " + bridge, "this host has no bridge " + bridge);
            }
        }
        networks.connect(id, cards);
    }

    /** They start as the spec says, or else as new, and are the guest's from then on. */
    private void keepFirmwareState(String id, Blueprint vm, Datastore store) throws IOException, InterruptedException {
        HardwareSpec hardware = requireNonNullElse(vm.spec().hardware(), HardwareSpec.UNSTATED);
        Path variables = store.firmwareVariables(id);
        if (hardware.isUefi() && Files.notExists(variables)) {
            AtomicFiles.write(
                    variables,
                    hardware.firmwareVariables() == null
                            ? Files.readAllBytes(
                                    Firmware.of(hardware, variables).variables())
                            : bytesOf(id, vm, store, hardware.firmwareVariables()));
        }
        if (hardware.tpm() && Files.notExists(store.tpmState(id))) {
            AtomicFiles.write(
                    store.tpmState(id),
                    hardware.tpmState() == null ? new byte[0] : bytesOf(id, vm, store, hardware.tpmState()));
        }
        setup.isolation().accounts().giveFiles(id, Directories.list(store.home(id), "*.{vars,state}"));
    }

    private byte[] bytesOf(String id, Blueprint vm, Datastore store, String image)
            throws IOException, InterruptedException {
        return Files.readAllBytes(disks.fetch(store, id, Disk.Image.of(vm.image(image))));
    }

    private DomainXml.Parts parts(String id, Blueprint vm, Datastore store) throws IOException, InterruptedException {
        HardwareSpec hardware = vm.spec().hardware();
        if (hardware == null) {
            return domains.plainParts();
        }
        Models own = models.get();
        MachineModel model = own.choose(hardware);
        return new DomainXml.Parts(
                model,
                model.cpu().equals(own.hostCpu()),
                hardware.isUefi() ? Firmware.of(hardware, store.firmwareVariables(id)) : null,
                hardware.tpm() ? sockets(id).tpm() : null);
    }

    /** A start cannot be taken back from a daemon that hangs, whereas a question can be left unanswered. */
    private void requireAnswer(String id) throws NotSentException, InterruptedException {
        try {
            setup.hypervisor().state(domains.name(id));
        } catch (IOException e) {
            throw new NotSentException(e);
        }
    }

    private List<Path> cds(String id, Blueprint vm, Datastore store) throws IOException, InterruptedException {
        try {
            return Seeds.write(
                    id,
                    vm,
                    store.home(id),
                    image -> disks.accounts().image(store, id, vm.image(image).sha256()));
        } catch (IOException e) {
            throw store.id() != null && Failures.isFullDisk(e)
                    ? e
                    : new HostFault("it cannot make guests' CDs", Failures.describe(e));
        }
    }

    /** Defines the domain of a guest that is to migrate here. Files that it brings take the place of those that are made here. */
    String expect(String id, Blueprint vm, @Nullable DiskMove brought) throws IOException, InterruptedException {
        Datastore store = disks.linked(id, vm);
        if (brought != null && brought.own()) {
            cds(id, vm, store);
            keepFirmwareState(id, vm, store);
        }
        if (brought != null) {
            sockets(id).make(disks.accounts(), id);
        }
        String xml = describe(id, vm, store, Directories.list(store.home(id), "*.iso"), parts(id, vm, store));
        setup.hypervisor().define(domains.name(id), xml);
        return xml;
    }

    private String describe(String id, Blueprint vm, Datastore store, List<Path> cds, DomainXml.Parts parts)
            throws IOException, InterruptedException {
        connect(id, Card.of(vm));
        logs.share(id, vm.spec().sharedDatastore());
        // Made here, or a system daemon would make it as root and the agent could not read it.
        Files.write(store.console(id), new byte[0], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        setup.isolation().accounts().admit(store, id);
        if (setup.hypervisor().daemon().equals(Hypervisors.SYSTEM)) {
            setup.isolation().accounts().admitToSystemDaemon();
        }
        if (parts.tpm() != null) {
            sockets(id).make(disks.accounts(), id);
            sockets(id).startTpm(disks.accounts(), id, store.tpmState(id));
        }
        return domains.describe(
                setup.cluster().id(),
                devices(id, vm, store),
                cds.stream().sorted().toList(),
                parts,
                lean.await());
    }
}
