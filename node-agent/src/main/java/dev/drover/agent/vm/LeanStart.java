package dev.drover.agent.vm;

import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether domains skip libvirt's survey of CPU features, which is most of the time that a start takes. libvirt does not
 * promise the switch, so each agent tries it on its own daemon.
 */
final class LeanStart {
    private static final Logger LOG = LoggerFactory.getLogger(LeanStart.class);

    private final Hypervisor hypervisor;
    private final DomainXml domains;
    private volatile boolean wanted;
    private CompletableFuture<Boolean> probe = CompletableFuture.completedFuture(false);

    /** Under KVM the survey decides what a host-model CPU needs of a migration's target, so auto leaves it in. */
    LeanStart(String setting, boolean kvm, Hypervisor hypervisor, DomainXml domains) {
        this.hypervisor = hypervisor;
        this.domains = domains;
        this.wanted = setting.equals("on") || (setting.equals("auto") && !kvm);
    }

    /** True until the probe says otherwise, so that a host's facts seldom change. */
    boolean isOn() {
        return wanted;
    }

    /** Asks libvirt, unless it has said yes or no, or is being asked. The answer is no while it is silent. */
    synchronized CompletableFuture<Boolean> probe() {
        if (wanted && probe.isDone() && !probe.join()) {
            probe = CompletableFuture.supplyAsync(this::works, task -> Threads.start("lean-start", task));
        }
        return probe;
    }

    boolean await() throws InterruptedException {
        try {
            return probe().get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    private boolean works() {
        try {
            Optional<String> objection = hypervisor.objection(domains.sample(true));
            if (objection.isPresent()
                    && hypervisor.objection(domains.sample(false)).isEmpty()) {
                LOG.warn("Lean start is off, as libvirt refuses it: {}", objection.get());
                wanted = false;
            }
            return objection.isEmpty();
        } catch (IOException | InterruptedException e) {
            LOG.debug("Cannot try lean start", e);
            return false;
        }
    }
}
