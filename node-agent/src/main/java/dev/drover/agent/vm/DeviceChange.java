package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.libvirt.RunningGuest;
import dev.drover.agent.network.Card;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.NicView;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a VM from one set of devices to another. It looks at what the guest has before each step, so it is safe to do again.
 *
 * @param guest absent if the VM is stopped
 */
record DeviceChange(
        VmServices host,
        Attempt attempt,
        Blueprint from,
        Blueprint to,
        @Nullable RunningGuest guest) {
    private static final Duration TO_LET_GO = Duration.ofSeconds(15);

    /** The guest may have a device that the VM is not known to have, so the change cannot be called a failure yet. */
    static final class UndecidedException extends IOException {
        private static final long serialVersionUID = 1;

        UndecidedException(IOException cause) {
            super(cause);
        }
    }

    void run() throws IOException, InterruptedException {
        try {
            add();
        } catch (IOException e) {
            try {
                new DeviceChange(host, attempt, to, from, guest).remove();
            } catch (IOException also) {
                throw guest == null ? e : new UndecidedException(also);
            }
            throw e;
        }
        remove();
    }

    private void add() throws IOException, InterruptedException {
        Datastore store = host.disks().home(id(), to);
        DeviceXml xml = host.launcher().devices(id(), to, store);
        Set<String> present = guest == null ? Set.of() : guest.devices();
        for (Disk disk : Disk.plan(to)) {
            DiskSpec had = from.spec().numberedDisks().get(disk.index());
            if (had == null && !present.contains(xml.target(disk))) {
                host.disks().add(attempt, to, disk);
                if (guest != null) {
                    host.disks().fetchImages(store, id(), to);

                    guest.attach(xml.disk(disk));
                }
            } else if (had != null
                    && guest != null
                    && from.diskBytes(had)
                            < to.diskBytes(
                                    requireNonNull(to.spec().numberedDisks().get(disk.index())))) {
                guest.grow(xml.target(disk), disk.sizeBytes());
            }
        }
        if (guest == null) {
            return;
        }
        for (int drive = 0; drive < to.spec().drives().size(); drive++) {
            if (!to.spec().drives().get(drive).equals(from.spec().drives().get(drive))) {
                host.disks().fetchImages(store, id(), to);
                guest.changeCd(xml.drive(drive));
            }
        }
        host.launcher()
                .connect(
                        id(),
                        Stream.concat(
                                        Card.of(to).stream(),
                                        Card.of(from).stream()
                                                .filter(card -> !to.nics().contains(card.nic())))
                                .toList());
        for (NicView nic : to.nics()) {
            if (!from.nics().contains(nic) && !present.contains(nic.mac())) {
                guest.attach(xml.card(nic));
            }
        }
    }

    private void remove() throws IOException, InterruptedException {
        if (guest != null) {
            DeviceXml xml = host.launcher().devices(id(), from, host.disks().home(id(), from));
            for (Disk disk : Disk.plan(from)) {
                if (!to.spec().numberedDisks().containsKey(disk.index())) {
                    unplug(
                            guest,
                            xml.target(disk),
                            "<disk type='file' device='disk'><source file='/'/><target dev='" + xml.target(disk)
                                    + "'/></disk>");
                }
            }
            for (NicView nic : from.nics()) {
                if (!to.nics().contains(nic)) {
                    unplug(
                            guest,
                            nic.mac(),
                            "<interface type='bridge'><mac address='" + DeviceXml.escape(nic.mac())
                                    + "'/><source bridge='none'/></interface>");
                }
            }
            host.launcher().connect(id(), Card.of(to));
        }
        host.disks().dropRemoved(id(), from, to);
    }

    /** libvirt waits a little for each request, and the guest may miss one. None can be taken back: QEMU acts on it at the next reset. */
    private void unplug(RunningGuest running, String device, String xml) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(TO_LET_GO);
        while (running.devices().contains(device)) {
            if (Instant.now().isAfter(deadline)) {
                throw new UndecidedException(new IOException("the guest has not let go of " + device));
            }
            running.detach(xml);
            Thread.sleep(host.timing().retry().toMillis() / 10);
        }
    }

    private String id() {
        return attempt.workload().id();
    }
}
