package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.BackupFiles;
import dev.drover.agent.disk.DiskCopies;
import dev.drover.agent.disk.OperationMark;
import dev.drover.agent.lease.HeldLeases;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.libvirt.Hypervisor.State;
import dev.drover.agent.libvirt.RunningGuest;
import dev.drover.agent.seed.Seeds;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.lockspace.LeaseUse;
import dev.drover.protocol.api.vm.BackupManifest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The slow work of any operation but a running guest's migration. It is safe to do again from the start.
 *
 * @param domain absent if the VM is stopped
 */
record VmOperationTask(
        VmServices host,
        Order.Operate order,
        VmRecord.Operation operation,
        @Nullable String domain) implements VmOperation.Handler<Step.Work> {
    private static final int LOOKS_BETWEEN_PRESSES = 10;

    /** Ample for a ballot: a lease that another has is refused at once. */
    private static final Duration LEASE_PATIENCE = Duration.ofMinutes(1);

    /** A stopped VM holds no leases, so they are taken for as long as the work lasts. */
    void run() throws IOException, InterruptedException {
        List<LeaseUse> uses = order.vm().spec().leaseUses();
        if (domain != null || uses.isEmpty()) {
            work();
            return;
        }
        Semaphore news = new Semaphore(0);
        HeldLeases held = host.leases()
                .take(
                        "vm-" + order.attempt().workload().id() + "-operation-" + order.number(),
                        order.attempt(),
                        uses,
                        Map.of(),
                        news::release);
        try {
            if (!news.tryAcquire(LEASE_PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    || held.state() != HeldLeases.State.HELD) {
                throw new IOException("its leases cannot be had, so nothing was changed: "
                        + requireNonNullElse(held.trouble(), "their storage does not answer"));
            }
            new VmOperationTask(host.under(held), order, operation, null).work();
        } finally {
            held.release(LEASE_PATIENCE);
        }
    }

    private void work() throws IOException, InterruptedException {
        if (operation.booting()) {
            host.launcher().boot(order.attempt(), order.vm(), host.disks(), false);
        } else if (order.task() == null) {
            throw new IOException("this host's agent does not know that operation; upgrade it");
        } else {
            order.task().applyTo(this).run();
        }
    }

    @Override
    public Step.Work reboot(VmOperation.Reboot reboot) {
        return () -> powerOff(requireNonNull(domain), operation.at().plus(Machines.grace(reboot.graceSeconds())));
    }

    @Override
    public Step.Work takeSnapshot(VmOperation.TakeSnapshot take) {
        return () -> host.snapshots().take(disksToChange(), take.snapshot(), false);
    }

    @Override
    public Step.Work revert(VmOperation.Revert revert) {
        return () -> {
            Snapshots.Subject vm = disksToChange();
            host.snapshots().require(vm, revert.snapshot());
            if (domain != null) {
                host.hypervisor().remove(domain);
            }
            host.snapshots().revert(vm, revert.snapshot());
        };
    }

    @Override
    public Step.Work deleteSnapshot(VmOperation.DeleteSnapshot delete) {
        return () -> host.snapshots().delete(disksToChange(), delete.snapshot());
    }

    @Override
    public Step.Work saveDisk(VmOperation.SaveDisk save) {
        return () -> save(save.disk());
    }

    @Override
    public Step.Work migrate(VmOperation.Migrate migrate) {
        throw new IllegalStateException("a migration is run by " + OutgoingMigration.class.getSimpleName());
    }

    @Override
    public Step.Work sendDisks(VmOperation.SendDisks send) {
        return () -> {
            requireStopped();
            host.migrations()
                    .send(
                            requireNonNull(send.endpoint()),
                            order.vm(),
                            new DiskCopies(host.disks()).files(id(), order.vm(), requireNonNull(send.disks())));
        };
    }

    @Override
    public Step.Work moveDisks(VmOperation.MoveDisks move) {
        return () -> {
            requireStopped();
            new DiskCopies(host.disks()).copy(order.attempt(), order.vm(), move.datastore(), order.number());
        };
    }

    @Override
    public Step.Work changeDevices(VmOperation.ChangeDevices change) {
        return () -> {
            if (order.vm().spec().sharedDatastore() != null) {
                OperationMark.set(host.disks().home(id(), order.vm()).home(id()), order.number());
            }
            new DeviceChange(
                            host,
                            order.attempt(),
                            order.vm().with(change.from()),
                            order.vm().with(change.to()),
                            guest())
                    .run();
        };
    }

    /** The guest stands frozen only while the snapshot is taken, from which its disks are then copied. */
    @Override
    public Step.Work backup(VmOperation.Backup backup) {
        return () -> {
            Snapshots.Subject vm = disksToChange();
            RunningGuest guest = guest();
            if (guest == null) {
                host.disks().ready(order.attempt(), order.vm());
            } else {
                // An earlier try may have been cut short.
                guest.setFrozen(false);
            }
            BackupFiles files = new BackupFiles(host.disks(), id(), order.vm(), order.number());
            files.begin();
            try {
                BackupManifest.Consistency consistency;
                try {
                    consistency = guest == null
                            ? BackupManifest.Consistency.STOPPED
                            : guest.setFrozen(true)
                                    ? BackupManifest.Consistency.FROZEN
                                    : BackupManifest.Consistency.AS_AFTER_A_CRASH;
                    host.snapshots().take(vm, order.number(), true);
                    files.copyFirmwareState();
                } finally {
                    if (guest != null) {
                        guest.setFrozen(false);
                    }
                }
                files.finish(
                        Snapshots.name(order.number()),
                        Seeds.instanceId(id(), order.vm().spec()),
                        consistency);
            } catch (IOException | InterruptedException e) {
                files.remove();
                throw e;
            } finally {
                host.snapshots().delete(vm, order.number());
            }
        };
    }

    private @Nullable RunningGuest guest() throws IOException {
        return domain == null ? null : host.hypervisor().guest(domain);
    }

    private void requireStopped() throws IOException {
        if (domain != null) {
            throw new IOException("the VM is running; stop it first");
        }
    }

    private String id() {
        return order.attempt().workload().id();
    }

    private Snapshots.Subject disksToChange() throws IOException, InterruptedException {
        if (order.vm().spec().sharedDatastore() != null) {
            OperationMark.set(host.disks().existing(id(), order.vm()).home(id()), order.number());
        }
        return new Snapshots.Subject(order.attempt(), order.vm(), domain);
    }

    private void powerOff(String guest, Instant killAt) throws IOException, InterruptedException {
        Hypervisor hypervisor = host.hypervisor();
        for (int look = 0; Instant.now().isBefore(killAt); look++) {
            State state = hypervisor.state(guest);
            if (!state.isAlive()) {
                break;
            } else if (state == State.PAUSED) {
                hypervisor.setPaused(guest, false);
            } else if (look % LOOKS_BETWEEN_PRESSES == 0) {
                hypervisor.pressPowerButton(guest);
            }
            TimeUnit.NANOSECONDS.sleep(host.timing().retry().toNanos() / LOOKS_BETWEEN_PRESSES);
        }
        hypervisor.remove(guest);
    }

    private void save(int disk) throws IOException, InterruptedException {
        requireStopped();
        if (!order.vm().spec().numberedDisks().containsKey(disk)) {
            throw new IOException("the VM has no disk " + disk);
        }
        host.snapshots().finishRevert(new Snapshots.Subject(order.attempt(), order.vm(), null));
        host.disks().save(order.attempt(), order.vm(), disk, order.number(), host.cluster());
    }
}
