package dev.drover.it.faults;

import static dev.drover.it.rig.Site.eventually;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Guests;
import dev.drover.it.rig.Servers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.awaitility.core.ConditionTimeoutException;

/** All who use a cluster during a fault run, and the gathering of the evidence afterwards. */
public final class Clients {
    public final Told told = new Told();
    public final Faults faults = new Faults();
    public final JobUsers jobs;
    public final VmUsers vms;
    public final Qemus qemus;

    private final Servers servers;

    /** Starts the servers, and hosts that run VMs from a shared datastore. They must be on a LAN. */
    public Clients(Servers servers, int serverCount, int hostCount) throws IOException {
        this.servers = servers;
        Path shared = Files.createDirectory(servers.client.scratch.resolve("shared"));
        servers.start(serverCount, 0);
        Map<String, String> hostNames = new HashMap<>();
        for (int i = 0; i < hostCount; i++) {
            Servers.Host host =
                    servers.addHost("--libvirt", "private", "--accelerator", "tcg", "--datastore", "shared=" + shared);
            hostNames.put(host.machine.namespace(), host.name);
            host.start();
        }
        Guests.addImage(servers.client, "tiny");
        servers.awaitHostsUp();
        jobs = new JobUsers(servers, told, hostNames);
        vms = new VmUsers(servers, told);
        qemus = new Qemus(hostNames);
    }

    public void keepBusy(Random seeds, BooleanSupplier enough) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<?>> others = new ArrayList<>();
        try {
            for (String user : List.of("a", "b")) {
                Random random = new Random(seeds.nextLong());
                others.add(threads.submit(() -> {
                    vms.keepBusy(user, random, enough);
                    return null;
                }));
            }
            others.add(threads.submit(() -> {
                for (; !enough.getAsBoolean(); Thread.sleep(400)) {
                    qemus.look();
                }
                return null;
            }));
            jobs.keepBusy(seeds, enough);
            for (Future<?> other : others) {
                other.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    /** Lets the jobs end, deletes the VMs, and waits for the cluster to come to rest. If it never does, the evidence shows what is stuck. */
    public Evidence evidenceAtRest() throws IOException {
        jobs.finishEarly();
        Api api = servers.all.get(0).api();
        try {
            eventually()
                    .atMost(Duration.ofMinutes(4))
                    .pollInterval(Duration.ofSeconds(1))
                    .ignoreExceptionsMatching(e -> e instanceof UncheckedIOException || e instanceof AssertionError)
                    .until(() -> {
                        servers.restartWhatExited();
                        releaseHeld(api);
                        return servers.all.stream().allMatch(Servers.Server::isReady) && clearVms(api) && isAtRest(api);
                    });
        } catch (ConditionTimeoutException e) {
            System.out.println("The cluster did not come to rest");
        }
        qemus.look();
        List<JsonNode> listed = new ArrayList<>();
        Map<String, String> outputs = new HashMap<>();
        for (JsonNode job : api.list("/v1/jobs?limit=1000")) {
            listed.add(job);
            if (Evidence.isArray(job)) {
                listed.addAll(api.list("/v1/jobs?unplaced=true&array=" + Evidence.id(job)));
            } else if (told.errands().get(Evidence.name(job)).work().movesFiles()) {
                outputs.put(Evidence.id(job), jobs.outputs(job, api));
            }
        }
        return new Evidence(
                told,
                faults,
                jobs.runs(),
                qemus.all(),
                listed,
                outputs,
                api.list("/v1/vms"),
                api.list("/v1/slots"),
                api.list("/v1/hosts"));
    }

    /** A VM that the database has forgotten is left running, and only its host's operator can end it. */
    private boolean clearVms(Api api) {
        Instant began = Instant.now();
        List<JsonNode> listed = api.list("/v1/vms");
        listed.forEach(vm -> vms.note(vm, began));
        List<JsonNode> left = listed.stream()
                .filter(vm -> !Evidence.state(vm).equals("deleted"))
                .toList();
        left.forEach(vm -> vms.call(Evidence.name(vm), Evidence.id(vm), "delete"));
        qemus.look().stream()
                .filter(qemu -> listed.stream().map(Evidence::id).noneMatch(qemu.vm()::equals))
                .forEach(qemu -> ProcessHandle.of(qemu.pid()).ifPresent(ProcessHandle::destroyForcibly));
        return left.isEmpty();
    }

    private static boolean isAtRest(Api api) {
        return api.list("/v1/jobs?state=queued,starting,running,stopping").isEmpty()
                && api.column("/v1/slots", "workload").stream().allMatch(String::isEmpty)
                && api.list("/v1/hosts").stream()
                        .allMatch(host -> Evidence.state(host).equals("up")
                                && host.at("/allocated/cpus").asDouble() == 0);
    }

    /** A rewind holds the jobs whose cancel it has lost. To run them again is the operator's riskier choice. */
    private static void releaseHeld(Api api) {
        api.list("/v1/jobs?state=held,running&limit=1000").stream()
                .filter(job -> Evidence.state(job).equals("held")
                        || job.at("/counts/held").asInt() > 0)
                .forEach(job -> api.send("POST", "/v1/jobs/" + Evidence.id(job) + "/release", ""));
    }
}
