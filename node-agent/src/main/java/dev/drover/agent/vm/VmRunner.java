package dev.drover.agent.vm;

import dev.drover.agent.disk.Datastores;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.disk.ImageCache;
import dev.drover.agent.disk.ImageSweeper;
import dev.drover.agent.disk.QemuImg;
import dev.drover.agent.host.Account;
import dev.drover.agent.host.Cgroups;
import dev.drover.agent.lease.Leases;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.libvirt.Hypervisors;
import dev.drover.agent.libvirt.PrivateDaemon;
import dev.drover.agent.load.Meter;
import dev.drover.agent.network.GuestNetworks;
import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Lanes;
import dev.drover.agent.work.LogFile;
import dev.drover.agent.work.Runner;
import dev.drover.agent.work.SocketPaths;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.Abilities;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.VolumeFile;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs this host's VMs. Each has a lane, in which it takes its orders and libvirt's events one at a time. */
public final class VmRunner implements Runner {
    private static final Logger LOG = LoggerFactory.getLogger(VmRunner.class);

    /** Beyond the grace period: libvirt gives a hung QEMU 10 s before it kills it. */
    private static final Duration KILLING = Duration.ofSeconds(20);

    private static final Duration BETWEEN_SURVEYS = Duration.ofMinutes(1);

    private static final int READY_LANES = 32;

    private final VmSetup setup;
    private final ImageCache images;
    private final ImageSweeper sweeper;
    private final Datastores stores;
    private final SocketPaths sockets;
    private final LeanStart lean;
    private final Migrations migrations;
    private final Consoles consoles;
    private final ConsoleLogs logs;
    private final DomainXml domains;
    private final Machines machines;
    private final PrivateDaemon privateDaemon;
    private final DiskGauge gauge;
    private final GuestNetworks networks;
    private final HostModels models;
    private final Disks disks;
    private final GuestStreams streams;
    private final VmFacts facts;
    private final LastUse lastUse = new LastUse();
    private final Lanes lanes = new Lanes("vm");
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("vm-timer"));
    private final Set<String> retrying = ConcurrentHashMap.newKeySet();
    private final Map<String, String> lastFailure = new ConcurrentHashMap<>();
    private final Object progress = new Object();

    /**
     * Takes up what an earlier agent left in {@code dir}. A host without libvirt still opens: see {@link VmFacts#whyNoVms}.
     *
     * @param leaving only to end the guests, so under whichever daemon runs them, despite {@code libvirt}
     */
    public static VmRunner open(
            Path dir,
            VmSettings settings,
            boolean leaving,
            Cluster cluster,
            Leases leases,
            Cgroups cgroups,
            Consumer<Report> sink)
            throws IOException {
        VmFiles files = VmFiles.create(dir);
        VmStore store = new VmStore(files);
        try {
            return open(files, store, VmSetup.detect(files, store, settings, leaving, cluster, leases, cgroups), sink);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for libvirt");
        }
    }

    static VmRunner open(VmFiles files, VmStore store, VmSetup setup, Consumer<Report> sink)
            throws IOException, InterruptedException {
        VmRunner runner = new VmRunner(files, store, setup, sink);
        runner.begin();
        return runner;
    }

    private VmRunner(VmFiles files, VmStore store, VmSetup setup, Consumer<Report> sink)
            throws IOException, InterruptedException {

        this.setup = setup;
        Hypervisor hypervisor = setup.hypervisor();
        List<VmRecord> records = store.load();
        stores = new Datastores(files.local(), setup.settings().datastores(), setup.cluster());
        sweeper = new ImageSweeper(files.tag(), setup.timing().unusedImage());
        images = new ImageCache(sweeper.draftPrefix(), setup.cluster(), setup.timing());
        sockets = hypervisor.daemon().equals(Hypervisors.SYSTEM)
                        && Account.current().isRoot()
                ? SocketPaths.untilReboot(files.vms(), files.tag())
                : new SocketPaths(files.vms());
        consoles = new Consoles(files, sockets);
        logs = new ConsoleLogs(files, stores);

        boolean systemDaemon = hypervisor.daemon().matches("[^?]*/system(\\?.*)?");
        networks = new GuestNetworks(
                files.tag(),
                setup.isolation().filtersPorts(),
                files::cards,
                records.stream()
                        .filter(record -> !record.over())
                        .map(VmRecord::id)
                        .toList());
        models = new HostModels(
                hypervisor,
                setup.accelerator().kvm(),
                () -> Stream.concat(
                        networks.abilities(), stores.marks().keySet().stream().map(Abilities::datastore)));
        domains = new DomainXml(
                files,
                sockets,
                setup.accelerator().kvm(),
                systemDaemon,
                setup.isolation().accounts());
        lean = new LeanStart(setup.settings().leanStart(), setup.accelerator().kvm(), hypervisor, domains);
        QemuImg qemuImg = new QemuImg(setup.qemuImg(), setup.timing());
        disks = new Disks(stores, images, qemuImg, setup.isolation().accounts());
        Launcher launcher = new Launcher(setup, disks, logs, domains, lean, networks, models);
        migrations = new Migrations(files, sockets, stores, disks, launcher, setup);
        VmServices host = new VmServices(
                store,
                disks,
                launcher,
                migrations,
                logs,
                hypervisor,
                domains,
                setup.cluster(),
                setup.timing(),
                setup.leases(),
                report -> sink.accept(lastUse.filled(report)));
        streams = new GuestStreams(host);
        privateDaemon = new PrivateDaemon(files.privateDaemon());
        machines = new Machines(host, records, this::wake);
        gauge = new DiskGauge(stores, setup.settings().diskOvercommit(), machines::records);
        facts = new VmFacts(setup, machines, stores, lean, gauge, models);
        // Before the first hello, or a VM of any size could be placed here.
        gauge.measure(null);
    }

    private void begin() {
        PeriodicChecks checks = new PeriodicChecks(lanes, timer);
        setup.hypervisor().listen(new Hypervisor.Listener() {
            @Override
            public void changed(String domain) {
                domains.id(domain).ifPresent(VmRunner.this::wake);
            }

            @Override
            public void connected() {
                wakeAll();
                checks.survey(models);
            }
        });
        wakeAll();
        checks.sweep(stores, sweeper, machines, setup.timing().unusedImage().dividedBy(6));
        checks.measure(stores, gauge);
        if (setup.isolation().filtersPorts()) {
            checks.renew(networks);
        } else if (facts.whyNoVms() == null) {
            LOG.warn("No bridge is offered, since filtering guests' ports takes root and the package nftables");
        }
        if (facts.whyNoVms() == null) {
            lanes.keepReady(READY_LANES);
            var unused = lean.probe();
            Threads.repeat(timer, Duration.ZERO, BETWEEN_SURVEYS, () -> checks.survey(models));
        }
    }

    public VmFacts facts() {
        return facts;
    }

    /** Only one may be used at a time. */
    public Meter newMeter() {
        return new VmMeter(machines::records, domains, lastUse);
    }

    /** The process that the private libvirtd and its guests descend from, if there is one. */
    public Optional<Long> daemonRoot() {
        return privateDaemon.keeper().map(ProcessHandle::pid);
    }

    @Override
    public void obey(Order order) {
        String id = order.attempt().workload().id();
        lanes.run(id, () -> {
            try {
                machines.take(order);
            } catch (IOException e) {
                LOG.warn("VM {} cannot take an order: {}", id, Failures.describe(e));
            }
            advance(id);
        });
    }

    @Override
    public CompletableFuture<Void> type(Attempt attempt, byte[] input) {
        return machines.record(attempt.workload().id())
                .filter(record -> record.attempt().equals(attempt) && record.startedAt() != null && !record.over())
                .map(record -> consoles.type(record.id(), input))
                .orElseGet(() -> CompletableFuture.failedFuture(new IOException("It is not running on this host.")));
    }

    @Override
    public CompletableFuture<Void> openStream(ToAgent.OpenStream request) {
        return streams.open(request);
    }

    @Override
    public CompletableFuture<Void> removeVolume(VolumeFile volume) {
        CompletableFuture<Void> removed = new CompletableFuture<>();
        lanes.run("volumes " + volume.datastore(), () -> {
            try {
                disks.remove(volume);
                removed.complete(null);
            } catch (IOException e) {
                removed.completeExceptionally(e);
            }
        });
        return removed;
    }

    private void wakeAll() {
        unfinished().forEach(this::wake);
    }

    private List<String> unfinished() {
        return machines.records()
                .filter(record -> !record.over())
                .map(VmRecord::id)
                .toList();
    }

    private void wake(String id) {
        lanes.run(id, () -> advance(id));
    }

    private void advance(String id) {
        boolean again = true;
        try {
            again = machines.advance(id);
            lastFailure.remove(id);
        } catch (IOException e) {
            String failure = Failures.describe(e);
            if (!failure.equals(lastFailure.put(id, failure))) {
                LOG.warn("VM {} must wait: {}", id, failure);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (again && retrying.add(id)) {
            later(setup.timing().retry(), () -> {
                retrying.remove(id);
                wake(id);
            });
        }
        synchronized (progress) {
            progress.notifyAll();
        }
    }

    private void later(Duration delay, Runnable task) {
        try {
            var unused = timer.schedule(task, delay.toMillis(), TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException e) {
            LOG.debug("Closed, so the rest is left to the next agent");
        }
    }

    @Override
    public List<Report> reports() {
        return machines.reports().stream().map(lastUse::filled).toList();
    }

    @Override
    public LogFile log(Attempt attempt, boolean stderr) throws IOException {
        return VmLog.of(logs, machines, attempt);
    }

    @Override
    public void stopAll(String reason, Duration grace) throws InterruptedException {
        Instant killAt = Instant.now().plus(grace);
        boolean marked = Report.VmEnd.of(killAt, false, reason).isInterrupted();
        machines.stopAll(new VmRecord.Stop(killAt, marked ? reason : Report.JobEnd.interruption(reason)));
        wakeAll();
        long deadline = System.nanoTime() + grace.plus(KILLING).toNanos();
        synchronized (progress) {
            while (!unfinished().isEmpty() && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(progress, deadline - System.nanoTime());
            }
        }
        if (!unfinished().isEmpty()) {
            LOG.warn("libvirt has not confirmed the end of VMs {}; the next agent will see to them", unfinished());
        }
        setup.hypervisor().shutDown();
        try {
            // An earlier agent may have started it under another setting.
            privateDaemon.stop();
        } catch (IOException e) {
            LOG.warn("Cannot stop the private libvirtd: {}", Failures.describe(e));
        }
        try {
            if (setup.isolation().filtersPorts() && unfinished().isEmpty()) {
                networks.remove();
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove the guests' networks: {}", Failures.describe(e));
        }
    }

    @Override
    public void close() {
        lanes.close();
        timer.shutdownNow();
        machines.abandon();
        images.close();
        consoles.close();
        migrations.close();
        stores.close();
        sockets.close();
        setup.hypervisor().close();
    }
}
