package dev.drover.agent;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.host.Cgroups;
import dev.drover.agent.host.Gpus;
import dev.drover.agent.job.JobRunner;
import dev.drover.agent.job.JobSettings;
import dev.drover.agent.job.container.Containers;
import dev.drover.agent.lease.LeaseSettings;
import dev.drover.agent.lease.Leases;
import dev.drover.agent.link.ControlPlane;
import dev.drover.agent.link.Link;
import dev.drover.agent.link.OwnAddress;
import dev.drover.agent.link.Sleeper;
import dev.drover.agent.load.Console;
import dev.drover.agent.load.OwnMeter;
import dev.drover.agent.load.Sampler;
import dev.drover.agent.vm.VmRunner;
import dev.drover.agent.vm.VmSettings;
import dev.drover.agent.work.Runner;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.JobSupport;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running agent: a runner for jobs and one for VMs, joined to the server by a link. */
final class Agent implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    private static final Duration DOWN_DELIVERY = Duration.ofSeconds(3);

    /** The socket, unless it is off, is where users and jobs get their tokens. */
    record Settings(
            Path dataDir,
            ControlPlane server,
            @Nullable Path socket,
            Resources capacity,
            Processors processors,

            List<Path> consoleDevices,
            JobSettings jobs,
            HealthCheck.Settings health,
            VmSettings vms,
            LeaseSettings leases,
            PowerSaving power,
            Sleeper sleeper,
            boolean leaving) {}

    private final Settings settings;
    private final AgentLock lock;
    private final Link link;
    private final Cgroups cgroups;
    private final Leases leases;
    private final JobRunner jobs;
    private final VmRunner vms;
    private final Sampler sampler;
    private final SetupChecks checks;
    private final HealthCheck health;

    /** Takes up the work that an earlier agent left. If this fails the process must exit, which frees all it took. */
    Agent(Settings settings, AgentLock lock, Path state, Cgroups cgroups) throws IOException, InterruptedException {
        this.settings = settings;
        this.lock = lock;
        this.cgroups = cgroups;
        link = new Link(settings.server(), state, settings.sleeper());
        // First, because a deadline may be running.
        leases = Leases.open(state.resolve("leases"), settings.leases(), settings.leaving(), link::tell);
        link.serve(leases);

        OwnAddress address = new OwnAddress(() -> settings.vms().incoming().findAddress(link.cluster()));
        jobs = JobRunner.open(
                state.resolve("jobs"), settings.jobs(), cgroups, leases, link.archives(), address, link::report);
        vms = VmRunner.open(state, settings.vms(), settings.leaving(), link.cluster(), leases, cgroups, link::report);
        leases.releaseUnclaimed();
        checks = new SetupChecks(settings.server().host(), settings.jobs().tmpDir());
        health = new HealthCheck(settings.health());
        sampler = new Sampler(
                List.of(
                        jobs.meter(),
                        vms.newMeter(),
                        new OwnMeter(settings.dataDir().resolve("run"), vms::daemonRoot)),
                jobs.sharedCores(settings.capacity().cpus())::confine,
                new Console(settings.consoleDevices()),
                link::sample);
    }

    void start() throws IOException, InterruptedException {
        settings.jobs().containers().tryOut(settings.jobs().supervisor().resolveSibling("drover-step"));
        health.start();
        HostFacts facts = facts();
        Doctor.remember(settings.dataDir(), facts);
        facts.findings().forEach(finding -> LOG.warn("{} {}", finding.found(), finding.remedy()));
        LOG.info("Offering {}; tracking jobs by {}", facts.capacity().describe(), cgroups.tracking());
        facts.notEnforced().forEach(limit -> LOG.warn("Not enforced: {}", limit));
        sampler.start();
        link.start(this::facts, runners(), false);
    }

    /** Dials first, so that the server places nothing more here while the work ends. */
    void shutDown(String reason, Duration grace) throws InterruptedException, ExecutionException {
        boolean joined = !settings.server().urls().isEmpty();
        if (joined) {
            link.start(this::facts, runners(), true);
        }
        ExecutorService threads = Executors.newCachedThreadPool(Threads.named("shut-down"));
        for (var stopped : threads.invokeAll(List.of(stopping(jobs, reason, grace), stopping(vms, reason, grace)))) {
            stopped.get();
        }
        // The jobs' runner could not remove one that still held a VM's.
        cgroups.directories().forEach(cgroup -> cgroup.toFile().delete());
        if (joined) {
            link.awaitDelivery(DOWN_DELIVERY);
        }
    }

    private static Callable<Runner> stopping(Runner runner, String reason, Duration grace) {
        return () -> {
            runner.stopAll(reason, grace);
            return runner;
        };
    }

    private Map<Workload.Kind, Runner> runners() {
        return Map.of(Workload.Kind.JOB, jobs, Workload.Kind.VM, vms);
    }

    private HostFacts facts() {
        Gpus gpus = settings.jobs().gpus();
        Containers containers = settings.jobs().containers();
        String host = settings.server().host();
        return new HostFacts(
                requireNonNullElse(Agent.class.getPackage().getImplementationVersion(), "unreleased"),
                settings.capacity().plus(gpus.cards().counts()),
                settings.processors(),
                vms.facts().accelerator(),
                vms.facts().whyNoVms(),
                vms.facts().support(),
                cgroups.tracking(),
                jobs.confinement().notEnforced(),
                settings.power(),
                vms.facts().hypervisorFault(),
                Stream.of(
                                checks.findings(),
                                containers.findings(host),
                                vms.facts().findings(host))
                        .flatMap(List::stream)
                        .toList(),
                new JobSupport(containers.work(), gpus.capability()),
                health.fault());
    }

    /** Leaves all work running, and releases the lockspaces that none of it uses. */
    @Override
    public void close() {
        try (lock;
                jobs;
                vms;
                link;
                sampler;
                health;
                leases) {
            LOG.info("Exiting");
        } catch (IOException e) {
            LOG.warn("Cannot remove the pid file: {}", e.toString());
        }
    }
}
