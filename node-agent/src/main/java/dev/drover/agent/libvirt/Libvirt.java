package dev.drover.agent.libvirt;

import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.load.Processes;
import dev.drover.agent.migration.TargetDescription;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Threads;
import dev.drover.agent.work.Timing;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.libvirt.Connect;
import org.libvirt.Domain;
import org.libvirt.Error.ErrorNumber;
import org.libvirt.LibvirtException;
import org.libvirt.TypedParameter;
import org.libvirt.TypedStringParameter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real hypervisor. Domains are persistent, so that the daemon remembers how one ended while no agent listened. */
final class Libvirt implements Hypervisor {
    private static final Logger LOG = LoggerFactory.getLogger(Libvirt.class);
    private static final Duration QUERY = Duration.ofSeconds(10);
    private static final Duration REMOVAL = Duration.ofSeconds(60);
    private static final int UNDEFINE_ALL_BUT_FIRMWARE_VARIABLES = 1 | 2 | 8;
    private static final int START_PAUSED = 1;
    private static final int XML_SECURE_AND_MIGRATABLE = 1 | 8;

    /** virDomainMigrateFlags: live, peer to peer, paused on arrival, and slowing a guest that outruns the copy. */
    private static final int MIGRATE = 1 | 2 | 32 | 8192;

    private static final int MIGRATE_TUNNELLED = 4;
    /** All of each disk but what it has from its image. libvirt cannot tunnel this. */
    private static final int MIGRATE_DISKS = 128;

    private static final int MIGRATE_UNSAFE = 512;

    /** The caller has the real deadline, which it enforces by cutting the tunnel. */
    private static final Duration LONGEST_MIGRATION = Duration.ofDays(30);

    private final Daemon daemon;
    private final LibvirtLink link;
    private final Set<String> starting = ConcurrentHashMap.newKeySet();
    private final Set<String> asking = ConcurrentHashMap.newKeySet();

    private Libvirt(Daemon daemon) {
        this.daemon = daemon;
        this.link = new LibvirtLink(daemon);
    }

    static Libvirt open(Daemon daemon, Duration patience) throws InterruptedException {
        Libvirt libvirt = new Libvirt(daemon);
        libvirt.link.open(patience);
        return libvirt;
    }

    @Override
    public void listen(Listener listener) {
        link.listen(listener);
    }

    @Override
    public String daemon() {
        return daemon.setting();
    }

    @Override
    public @Nullable String whyUnusable() {
        String cause = link.neverAnswered();
        return cause == null
                ? null
                : "The libvirt daemon (" + daemon.setting() + ") cannot be used: " + cause + ". " + daemon.remedy();
    }

    @Override
    public State state(String name) throws IOException, InterruptedException {
        if (starting.contains(name)) {
            return State.STARTING;
        }
        State state = onDomain(name, QUERY, LibvirtLibrary::state).orElse(State.MISSING);
        return state == State.POWERED_OFF && QemuLog.showsOutsideSignal(daemon.qemuLog(name))
                ? State.TERMINATED
                : state;
    }

    @Override
    public boolean isSilent() {
        return link.isSilent();
    }

    @Override
    public void start(String name, String xml, boolean paused) throws IOException, InterruptedException {
        link.call(Timing.USUAL.start(), connection -> {
            starting.add(name);
            try {
                stopIfGivenUp();

                Domain domain = connection.domainDefineXML(xml);
                try {
                    stopIfGivenUp();
                    return paused ? domain.create(START_PAUSED) : domain.create();
                } finally {
                    domain.free();
                }
            } finally {
                starting.remove(name);
            }
        });
    }

    @Override
    public List<ProcessStat.Id> processes(String name) {
        return new Processes(Path.of("/proc"))
                .qemusOf(name)
                .map(ProcessStat::id)
                .toList();
    }

    private static void stopIfGivenUp() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    @Override
    public void define(String name, String xml) throws IOException, InterruptedException {
        link.call(REMOVAL, connection -> {
            starting.add(name);
            try {
                stopIfGivenUp();
                return connection.domainDefineXML(xml).free();
            } finally {
                starting.remove(name);
            }
        });
    }

    @Override
    public Optional<String> objection(String xml) throws IOException, InterruptedException {
        return link.call(REMOVAL, connection -> {
            try {
                connection.domainXMLToNative("qemu-argv", xml, 0);
                return Optional.empty();
            } catch (LibvirtException e) {
                if (!connection.isAlive()) {
                    throw e;
                }
                return Optional.of(Failures.describe(e));
            }
        });
    }

    @Override
    public Models models(boolean kvm) throws IOException, InterruptedException {
        return link.call(
                REMOVAL,
                connection -> Models.of(
                        connection.getCapabilities(),
                        LibvirtLibrary.domainCapabilities(connection, kvm ? "kvm" : "qemu"),
                        kvm));
    }

    @Override
    public RunningGuest guest(String name) {
        return new LibvirtGuest(this, name);
    }

    @Override
    public void takeSnapshot(String name, String snapshot, boolean withVolumes)
            throws IOException, InterruptedException {
        onLiveDomain(name, Timing.USUAL.work(), domain -> new Monitor(domain).takeSnapshot(snapshot, withVolumes));
    }

    @Override
    public void deleteSnapshot(String name, String snapshot) throws IOException, InterruptedException {
        onLiveDomain(name, Timing.USUAL.work(), domain -> new Monitor(domain).deleteSnapshot(snapshot));
    }

    @Override
    public Endpoint endpoint() throws IOException {
        return Daemon.endpoint(link.address());
    }

    @Override
    public void migrate(String name, String uri, TargetDescription target, boolean unsafe, List<String> disks)
            throws IOException, InterruptedException {
        onLiveDomain(name, LONGEST_MIGRATION, domain -> {
            String xml = MovedXml.of(domain.getXMLDesc(XML_SECURE_AND_MIGRATABLE), target.xml());
            List<TypedParameter> parameters = new ArrayList<>(List.of(
                    new TypedStringParameter("destination_name", target.domain()),
                    new TypedStringParameter("destination_xml", xml)));
            if (!disks.isEmpty()) {
                parameters.add(new TypedStringParameter(
                        "migrate_uri", "unix://" + target.sockets() + "/" + target.memorySocket()));
                parameters.add(new TypedStringParameter(
                        "disks_uri", "unix://" + target.sockets() + "/" + target.disksSocket()));
                disks.forEach(disk -> parameters.add(new TypedStringParameter("migrate_disks", disk)));
            }
            try {
                domain.migrateToURI(
                        uri,
                        parameters.toArray(TypedParameter[]::new),
                        MIGRATE
                                | (disks.isEmpty() ? MIGRATE_TUNNELLED : MIGRATE_DISKS)
                                | (unsafe ? MIGRATE_UNSAFE : 0));
            } catch (LibvirtException e) {
                if (is(e, ErrorNumber.VIR_ERR_MIGRATE_UNSAFE)) {
                    throw new IOException(
                            Failures.describe(e)
                                    + "; if both hosts do see each other's writes there, add ,unsafe-migration to their agents' --datastore",
                            e);
                }
                throw e;
            }
        });
    }

    interface DomainTask {
        void on(Domain domain) throws LibvirtException, IOException;
    }

    void onLiveDomain(String name, Duration deadline, DomainTask task) throws IOException, InterruptedException {
        ask(name, deadline, domain -> {
            task.on(domain);
            return true;
        });
    }

    <T> T ask(String name, Duration deadline, DomainCall<T> call) throws IOException, InterruptedException {
        return onDomain(name, deadline, call).orElseThrow(() -> new IOException("the guest is gone"));
    }

    @Override
    public void pressPowerButton(String name) {
        request(name, Domain::shutdown, false);
    }

    @Override
    public void setPaused(String name, boolean paused) {
        request(name, paused ? Domain::suspend : Domain::resume, true);
    }

    /** A hung QEMU never answers a request, which then holds one of the daemon's workers: so one at a time. */
    private void request(String name, DomainTask request, boolean changesState) {
        if (!asking.add(name)) {
            return;
        }
        Threads.start("vm-request", () -> {
            try {
                try {
                    onLiveDomain(name, REMOVAL, request);
                } finally {
                    asking.remove(name);
                }
                if (changesState) {
                    // libvirt's own event may have come while a next request would still have been dropped.
                    link.hint(name);
                }
            } catch (IOException | InterruptedException e) {
                LOG.debug("A request to {} did nothing: {}", name, e.getMessage());
            }
        });
    }

    @Override
    public void remove(String name) throws IOException, InterruptedException {
        onDomain(name, REMOVAL, domain -> {
            try {
                domain.destroy();
            } catch (LibvirtException e) {
                if (!is(e, ErrorNumber.VIR_ERR_OPERATION_INVALID)) {
                    throw e;
                }
            }
            domain.undefine(UNDEFINE_ALL_BUT_FIRMWARE_VARIABLES);
            return true;
        });
        daemon.forget(name);
    }

    interface DomainCall<T> {
        T on(Domain domain) throws LibvirtException, IOException;
    }

    /** Empty only when libvirt itself says that there is no such domain. */
    private <T> Optional<T> onDomain(String name, Duration deadline, DomainCall<T> call)
            throws IOException, InterruptedException {
        return link.call(deadline, (Connect connection) -> {
            try {
                Domain domain = connection.domainLookupByName(name);
                try {
                    return Optional.of(call.on(domain));
                } finally {
                    domain.free();
                }
            } catch (LibvirtException e) {
                if (is(e, ErrorNumber.VIR_ERR_NO_DOMAIN)) {
                    return Optional.empty();
                }
                throw e;
            }
        });
    }

    private static boolean is(LibvirtException failure, ErrorNumber code) {
        return failure.getError().getCode() == code;
    }

    @Override
    public void shutDown() throws InterruptedException {
        close();
        try {
            daemon.stop();
        } catch (IOException e) {
            LOG.warn("Cannot stop libvirt ({}): {}", daemon.setting(), Failures.describe(e));
        }
    }

    @Override
    public void close() {
        link.close();
    }
}
