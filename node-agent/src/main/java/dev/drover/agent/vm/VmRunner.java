package dev.drover.agent.vm;

import dev.drover.agent.disk.Datastores;
import dev.drover.agent.disk.Disks;
import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.disk.ImageCache;
import dev.drover.agent.disk.ImageSweeper;
import dev.drover.agent.disk.QemuImg;
import dev.drover.agent.disk.Share;
import dev.drover.agent.host.Account;
import dev.drover.agent.host.Cgroups;
import dev.drover.agent.lease.Leases;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.libvirt.Hypervisors;
import dev.drover.agent.libvirt.PrivateDaemon;
import dev.drover.agent.load.Meter;
import dev.drover.agent.network.GuestNetworks;
import dev.drover.agent.network.Interfaces;
import dev.drover.agent.work.Cluster;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Lanes;
import dev.drover.agent.work.LogFile;
import dev.drover.agent.work.Runner;
import dev.drover.agent.work.SocketPaths;
import dev.drover.agent.work.Threads;
import dev.drover.agent.work.Timing;
import dev.drover.protocol.Abilities;
import dev.drover.protocol.Finding;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.VolumeFile;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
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
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs this host's VMs. Each has a lane, in which it takes its orders and libvirt's events one at a time. */
public final class VmRunner implements Runner {
    private static final Logger LOG = LoggerFactory.getLogger(VmRunner.class);

    /** Beyond the grace period: libvirt gives a hung QEMU 10 s before it kills it. */
    private static final Duration KILLING = Duration.ofSeconds(20);

    private static final Duration BETWEEN_SURVEYS = Duration.ofMinutes(1);

    private static final int READY_LANES = 32;

    /** What QEMU takes beyond its guest's memory. */
    private static final long OVERHEAD_BYTES = 128L << 20;

    /** What differs from host to host, and in tests. */
    record Setup(
            VmSettings settings,
            Hypervisor hypervisor,
            Accelerator accelerator,
            Supplier<List<String>> bridges,
            Cluster cluster,
            String qemuImg,
            Timing timing,
            Leases leases,
            Isolation isolation) {}

    private final Setup setup;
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
    private final LastUse lastUse = new LastUse();
    private final Lanes lanes = new Lanes("vm");
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("vm-timer"));
    private final Set<String> retrying = ConcurrentHashMap.newKeySet();
    private final Map<String, String> lastFailure = new ConcurrentHashMap<>();
    private final Object progress = new Object();

    /**
     * Takes up what an earlier agent left in {@code dir}. A host without libvirt still opens: see {@link #whyNoVms}.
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
        GuestAccounts accounts = GuestAccounts.ofThisHost();
        String libvirt = settings.libvirt();

        VmFiles files = VmFiles.create(dir);
        VmStore store = new VmStore(files);
        Optional<String> daemonInUse = store.load().stream()
                .filter(record -> !record.over())
                .flatMap(record -> Stream.ofNullable(record.launch()))
                .map(VmRecord.Launch::daemon)
                .findFirst();
        try {
            Hypervisor hypervisor = Hypervisors.open(
                    files.privateDaemon(), leaving ? daemonInUse.orElse(libvirt) : libvirt, daemonInUse);
            Accelerator accelerator =
                    Accelerator.choose(leaving ? "tcg" : settings.accelerator(), hypervisor, accounts, files.vms());
            if (hypervisor.daemon().equals(Hypervisors.PRIVATE)) {
                requireVisible(settings.datastores(), new PrivateDaemon(files.privateDaemon()));
            }
            return open(
                    files,
                    store,
                    new Setup(
                            settings,
                            hypervisor,
                            accelerator,
                            GuestNetworks.canFilter() ? Interfaces::bridges : List::of,
                            cluster,
                            "qemu-img",
                            Timing.USUAL,
                            leases,
                            new Isolation(accounts, GuestNetworks.canFilter(), cgroups)),
                    sink);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for libvirt");
        }
    }

    private static void requireVisible(List<Share> shares, PrivateDaemon daemon) throws IOException {
        for (Share share : shares) {
            if (daemon.hides(share.path())) {
                throw new IOException("The private libvirtd cannot see " + share.path() + ". Mount the datastore "
                        + share.name() + " elsewhere, or use the system's libvirtd.");
            }
        }
    }

    static VmRunner open(VmFiles files, VmStore store, Setup setup, Consumer<Report> sink)
            throws IOException, InterruptedException {
        VmRunner runner = new VmRunner(files, store, setup, sink);
        runner.begin();
        return runner;
    }

    private VmRunner(VmFiles files, VmStore store, Setup setup, Consumer<Report> sink)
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
        } else if (whyNoVms() == null) {
            LOG.warn("No bridge is offered, since filtering guests' ports takes root and the package nftables");
        }
        if (whyNoVms() == null) {
            lanes.keepReady(READY_LANES);
            var unused = lean.probe();
            Threads.repeat(timer, Duration.ZERO, BETWEEN_SURVEYS, () -> checks.survey(models));
        }
    }

    /** {@code kvm} or {@code tcg}; null when this host runs no VMs. A daemon that answers late changes this. */
    public @Nullable String accelerator() {
        return whyNoVms() != null ? null : setup.accelerator().kvm() ? "kvm" : "tcg";
    }

    /** The cause and the remedy; null when this host runs VMs. */
    public @Nullable String whyNoVms() {
        return setup.hypervisor().whyUnusable();
    }

    /** Set while no guest can be started or seen. A host that runs no VMs, and has none, has no fault. */
    public @Nullable String hypervisorFault() {
        if (whyNoVms() == null) {
            return setup.hypervisor().isSilent() ? "its libvirtd does not answer" : null;
        }
        return machines.records().anyMatch(record -> !record.over() && record.launch() != null)
                ? "its agent cannot reach the libvirtd that runs its guests"
                : null;
    }

    /** What is amiss with how this host runs VMs. */
    public List<Finding> findings(String host) {
        List<Finding> findings = new ArrayList<>(stores.findings(host));
        setup.accelerator().finding(host).ifPresent(findings::add);
        String daemon = setup.hypervisor().daemon();
        String whyNoVms = whyNoVms();
        Finding.Check check = new Finding.Check(host, "libvirtd");
        if (daemon.contains("://") && whyNoVms != null) {
            findings.add(check.fault("It has yet to hear from " + daemon + ", so it takes no VMs.", whyNoVms));
        } else if (daemon.equals(Hypervisors.PRIVATE)
                && setup.settings().libvirt().equals("auto")
                && Hypervisors.systemHasDaemon()) {
            findings.add(check.warning(
                    "Its VMs run under a private libvirtd, though the system has one, so AppArmor and SELinux do not confine them.",
                    "Stop its VMs and restart the agent with --libvirt " + Hypervisors.SYSTEM
                            + ", or accept it with --libvirt private."));
        }
        return findings;
    }

    public VmSupport support() {
        return whyNoVms() != null
                ? VmSupport.PLAIN
                : new VmSupport(
                        lean.isOn(),
                        setup.settings().cpuOvercommit(),
                        setup.bridges().get(),
                        stores.marks(),
                        OVERHEAD_BYTES,
                        gauge.storage(),
                        models.abilities());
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

    /** A VM has one serial log, which each of its attempts adds to. */
    @Override
    public LogFile log(Attempt attempt, boolean stderr) throws IOException {
        String id = attempt.workload().id();
        Optional<VmRecord> known = machines.record(id);
        String datastore = known.map(record -> record.disks().datastore()).orElse(null);
        if (known.isEmpty() && logs.find(id, null).isEmpty()) {
            throw new IOException(
                    "This host has no console log of VM " + id + ": it never booted here, or was deleted.");
        }
        return new LogFile() {
            @Override
            public Optional<FileChannel> open() throws IOException {
                try {
                    Optional<Path> file = logs.find(id, datastore);
                    return file.isEmpty() ? Optional.empty() : Optional.of(FileChannel.open(file.get()));
                } catch (NoSuchFileException e) {
                    return Optional.empty();
                }
            }

            @Override
            public Optional<Path> kept() throws IOException {
                return logs.find(id, datastore);
            }

            @Override
            public boolean complete() {
                return machines.record(id)
                        .map(record -> record.over() && record.attempt().number() >= attempt.number())
                        .orElse(true);
            }
        };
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
            if (setup.isolation().filtersPorts() && unfinished().isEmpty()) {
                networks.remove();
            }
        } catch (IOException e) {
            LOG.warn("Cannot stop the private libvirtd: {}", Failures.describe(e));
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
