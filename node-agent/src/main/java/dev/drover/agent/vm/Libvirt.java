package dev.drover.agent.vm;

import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.libvirt.Connect;
import org.libvirt.Domain;
import org.libvirt.Error.ErrorNumber;
import org.libvirt.LibvirtException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real hypervisor. Domains are persistent, so that the daemon remembers how one ended while no agent listened. */
final class Libvirt implements Hypervisor {
    private static final Logger LOG = LoggerFactory.getLogger(Libvirt.class);
    private static final Duration QUERY = Duration.ofSeconds(10);
    private static final Duration REMOVAL = Duration.ofSeconds(60);
    private static final int UNDEFINE_MANAGED_SAVE_AND_SNAPSHOTS = 1 | 2;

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
        return onDomain(name, QUERY, LibvirtLibrary::state).orElse(State.MISSING);
    }

    @Override
    public void start(String name, String xml) throws IOException, InterruptedException {
        link.call(Timing.USUAL.start(), connection -> {
            starting.add(name);
            try {
                stopIfGivenUp();

                Domain domain = connection.domainDefineXML(xml);
                try {
                    stopIfGivenUp();
                    return domain.create();
                } finally {
                    domain.free();
                }
            } finally {
                starting.remove(name);
            }
        });
    }

    private static void stopIfGivenUp() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    @Override
    public void pressPowerButton(String name) {
        ask(name, domain -> {
            domain.shutdown();
            return true;
        });
    }

    @Override
    public void setPaused(String name, boolean paused) {
        ask(name, domain -> {
            if (paused) {
                domain.suspend();
            } else {
                domain.resume();
            }
            return true;
        });
    }

    /** A hung QEMU never answers a request, which then holds one of the daemon's workers: so one at a time. */
    private void ask(String name, DomainCall<Boolean> request) {
        if (!asking.add(name)) {
            return;
        }
        Threads.start("vm-request", () -> {
            try {
                onDomain(name, REMOVAL, request);
            } catch (IOException | InterruptedException e) {
                LOG.debug("A request to {} did nothing: {}", name, e.getMessage());
            } finally {
                asking.remove(name);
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
            domain.undefine(UNDEFINE_MANAGED_SAVE_AND_SNAPSHOTS);
            return true;
        });
        daemon.forget(name);
    }

    private interface DomainCall<T> {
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
