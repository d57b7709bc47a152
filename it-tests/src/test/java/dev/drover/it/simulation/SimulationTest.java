package dev.drover.it.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.host.PolicySpec;
import dev.drover.protocol.api.job.HostShare;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.pool.PoolSpec;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.dispatch.Admission;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Submitter;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.host.Host;
import dev.drover.server.host.HostCommand;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobCommand;
import dev.drover.server.job.JobId;
import dev.drover.server.job.MemberCommand;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.PolicyReader;
import dev.drover.server.policy.assignment.Policies;
import dev.drover.server.pool.Pools;
import dev.drover.server.runtime.Message;
import dev.drover.server.scheduler.SchedulerPause;
import dev.drover.server.scheduler.SchedulingSettings;
import dev.drover.server.slot.Slot;
import dev.drover.server.vm.Vm;
import dev.drover.server.vm.VmCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Users, a control plane and three hosts under lost, late and repeated messages. A seed reproduces a run exactly. */
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("drover.seeds", 40);
    private static final int JOBS = 40;
    private static final int VMS = 6;
    private static final Duration STORM = Duration.ofMinutes(5);

    private static final Policy DESK = PolicyReader.read(new PolicySpec(
            null,
            Map.of(
                    "START", "KeyboardIdle > 10 && (RequestCpus < 2 || KeyboardIdle > 30)",
                    "SUSPEND", "KeyboardIdle < 6",
                    "PREEMPT", "KeyboardIdle < 6 && SlotID % 2 == 1 && Activity == \"Suspended\"",
                    "MaxJobRetirementTime", "ifThenElse(IsVm, 40, 0)",
                    "KILL", "KeyboardIdle < 4")));

    private static final QueueSpec FILL =
            new QueueSpec("fill", null, true, null, null, null, null, null, null, null, null);

    private Network network;
    private ControlPlane plane;
    private Witness witness;

    @Test
    void nothingIsOvercommittedNothingStartsTwiceAndAllWorkEnds() {
        int startsAfterEnd = 0;
        int startsAfterCancel = 0;
        long mostLicences = 0;
        Set<String> recorded = new HashSet<>();
        for (int seed = 1; seed <= SEEDS; seed++) {
            try {
                run(seed, true);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("with seed " + seed, e);
            }
            mostLicences = Math.max(mostLicences, witness.mostLicencesInUse);
            startsAfterEnd += witness.startsAfterEnd;
            startsAfterCancel += witness.startsAfterCancel;
            plane.entities.values().forEach(actor -> actor.journal.forEach(event -> recorded.add(event.getKey())));
        }
        assertThat(recorded)
                .as("the storms reach into the policy and into migrations")
                .contains(
                        "job.suspended",
                        "job.continued",
                        "job.requeued",
                        "job.launchFailed",
                        "job.gathered",
                        "job.halted",
                        "job.reticketed",
                        "job.watched",
                        "job.poolsHeld",
                        "job.walltimeKnown",
                        "job.suspendRequested",
                        "job.rerun",
                        "array.rerun",
                        "vm.poolsHeld",
                        "host.walltimeChanged",
                        "array.altered",
                        "vm.preempted",
                        "vm.migrated",
                        "vm.targetCleared",
                        "vm.oldCopyDropped",
                        "vm.operationFailed",
                        "vm.restarted",
                        "slot.refused",
                        "slot.killing",
                        "host.ownerLeft");
        assertThat(mostLicences).isEqualTo(Witness.LICENCES);
        assertThat(startsAfterEnd)
                .as("start orders that arrived after their job's end")
                .isPositive();
        assertThat(startsAfterCancel)
                .as("start orders that arrived after their job's cancel")
                .isPositive();
    }

    @Test
    void anAgentThatKeepsNoTombstonesIsCaught() {
        assertThatThrownBy(() -> IntStream.rangeClosed(1, 10).forEach(seed -> run(seed, false)))
                .message()
                .containsAnyOf("starts at most once", "runs again only after it was stopped");
    }

    private void run(long seed, boolean tombstones) {
        network = new Network(seed);
        plane = new ControlPlane(network);
        witness = new Witness();
        for (int cpus = 2; cpus <= 4; cpus++) {
            String name = "host" + cpus;
            plane.agents.put(
                    name,
                    new SimulatedAgent(
                            name,
                            new Resources(new Cpus(1000L * cpus), 4L << 30, 0),
                            network,
                            plane,
                            witness,
                            tombstones));
        }
        plane.agents.values().forEach(SimulatedAgent::connect);
        user(Address.RULES, new SchedulingSettings.PutQueue(FILL, true), List.of(), 0, 0);
        user(Address.POOLS, new Pools.Put(new PoolSpec("solver", Witness.LICENCES), true), List.of(), 0, 0);
        IntStream.rangeClosed(1, JOBS).forEach(this::job);
        IntStream.rangeClosed(1, VMS).forEach(this::vm);
        network.every(1000, this::mishap);
        network.runFor(STORM);

        network.stormy = false;
        network.runFor(Duration.ofMinutes(3));
        tidyUp();
        network.runFor(Duration.ofMinutes(15));
        checkAllIsOver();
    }

    private void job(int number) {
        String id = Integer.toString(number);
        boolean isArray = number % 10 == 0;
        String array = isArray
                ? ",\"array\":{\"indices\":\"1-8\",\"maxRunning\":3},\"held\":" + network.random.nextBoolean()
                : "";
        String json = "{\"command\":[\"x\"],\"cpus\":" + (1 + network.random.nextInt(2)) + array + scheduling(number)
                + licences(Workload.job(id), number % 5 == 0 || number % 14 == 7 ? 1 + number % 2 : 0)
                + ",\"rerunnable\":" + (number % 3 == 0) + "}";
        if (number % 3 == 0) {
            witness.rerunnable.add(id);
        }
        Address address = isArray ? Address.array(id) : Address.of(Workload.job(id));
        JobSpec spec = RequestReader.read(json.getBytes(UTF_8), JobSpec.class).checked();
        Admission admission = new Admission(
                new SchedulingSettings.QueueSet(FILL, network.now()).evolve(SchedulingRules.UNTOUCHED),
                new Submitter("ann", Set.of(), true));
        Command alter =
                new JobCommand.Alter(RequestReader.read("{\"cpus\":0.5}".getBytes(UTF_8), JobChange.class), admission);
        Command extend = new JobCommand.Alter(
                RequestReader.read("{\"walltimeSeconds\":900}".getBytes(UTF_8), JobChange.class), admission);
        List<Command> whims = isArray
                ? List.of(
                        new JobCommand.Cancel(),
                        new MemberCommand.CancelMember(6),
                        new JobCommand.Release(),
                        new JobCommand.Hold(),
                        alter)
                : List.of(
                        new JobCommand.Cancel(),
                        new JobCommand.Hold(),
                        new JobCommand.Release(),
                        new JobCommand.Requeue(),
                        new JobCommand.Suspend(true),
                        new JobCommand.Suspend(false),
                        extend,
                        alter);
        user(address, new JobCommand.Submit(id, spec, new Payer("ann")), whims, network.random.nextInt(3), 15_000);
    }

    private String licences(Workload work, long count) {
        witness.licences.put(work, count);
        return count == 0 ? "" : ",\"pools\":{\"solver\":" + count + "}";
    }

    /** As the API does it: the array is read first, and then its members. */
    private void rerunFailedMembers(JobArray array) {
        List<Job> failed = plane.states(Job.class).stream()
                .filter(job -> job.id().startsWith(array.id() + ".")
                        && job.state() == JobState.FAILED
                        && array.hasEnded(JobId.parse(job.id()).index()))
                .toList();
        failed.forEach(job -> witness.mayRunAgain.add(job.id()));
        plane.send(new Mail(
                Address.array(array.id()),
                new JobCommand.Rerun(
                        failed.stream()
                                .map(job -> JobId.parse(job.id()).index())
                                .toList(),
                        array.round())));
    }

    /** Some need several hosts or whole ones, some depend on a job, an array or a member, and some are fillers. */
    private String scheduling(int number) {
        String type = List.of("after", "afterok", "afternotok", "afterany").get(network.random.nextInt(4));
        String awaited = number % 20 == 0
                ? Integer.toString(number - 10)
                : number % 20 == 11 ? (number - 1) + ".3" : number % 4 == 3 ? Integer.toString(number - 1) : null;
        return (number % 7 == 0 ? ",\"nodes\":" + (2 + number % 2) : "")
                + (number % 8 == 1 ? ",\"tasks\":{\"count\":4}" : "")
                + (number % 16 == 2 ? ",\"exclusive\":true" : "")
                + (awaited == null
                        ? ""
                        : ",\"dependencies\":[{\"type\":\"" + (number % 20 == 0 ? "aftercorr" : type) + "\",\"job\":\""
                                + awaited + "\"}]")
                + (number % 6 == 0 ? ",\"queue\":\"fill\"" : "")
                + (number % 11 == 0 ? ",\"notBefore\":\"" + network.now().plusSeconds(200) + "\"" : "");
    }

    private void vm(int number) {
        String id = Integer.toString(number);
        String json = "{\"cpus\":0.5,\"memoryBytes\":1073741824,\"disks\":[{\"sizeBytes\":1048576}]"
                + (number % 3 == 0 ? "" : ",\"datastore\":\"nfs\"") + licences(Workload.vm(id), number == 4 ? 1 : 0)
                + (number % 2 == 0 ? ",\"restart\":\"always\",\"antiAffinity\":\"even\"" : "") + "}";
        Blueprint blueprint = new Blueprint(
                RequestReader.read(json.getBytes(UTF_8), VmSpec.class).checked(), List.of(), List.of());
        List<Command> whims = new ArrayList<>(List.of(
                new VmCommand.Stop(5),
                new VmCommand.Stop(0),
                new VmCommand.Delete(),
                new VmCommand.Hold(),
                new VmCommand.Release(),
                new VmCommand.Pause(true),
                new VmCommand.Pause(false),
                new VmCommand.Operate(new VmOperation.Reboot(1), null),
                new VmCommand.Operate(VmOperation.TakeSnapshot.BY_NAME, "a"),
                new VmCommand.Operate(VmOperation.Revert.BY_NAME, "a"),
                new VmCommand.Operate(VmOperation.DeleteSnapshot.BY_NAME, "a"),
                new VmCommand.Operate(new VmOperation.SaveDisk(0), "copy"),
                new VmCommand.Resize(new VmResize(null, 2, null, null, null)),
                new VmCommand.Operate(VmOperation.Migrate.BY_NAME, "host4")));
        whims.addAll(Collections.nCopies(5, new VmCommand.Start()));
        whims.addAll(Collections.nCopies(
                number % 3 == 0 ? 8 : 0, new VmCommand.Operate(VmOperation.SendDisks.BY_NAME, null)));
        whims.addAll(Collections.nCopies(6, new VmCommand.Operate(VmOperation.Migrate.BY_NAME, null)));
        user(Address.of(Workload.vm(id)), new VmCommand.Create(id, blueprint, new Payer("ann")), whims, 20, 150_000);
    }

    /** Creates something, retrying as a client does, and then changes its mind a few times. */
    private void user(Address address, Command create, List<Command> whims, int howMany, int withinMillis) {
        network.after(
                network.random.nextInt(150_000),
                () -> untilCreated(address, create, () -> {
                    for (int i = 0; i < howMany; i++) {
                        Command whim = whims.get(network.random.nextInt(whims.size()));
                        if (whim instanceof JobCommand.Requeue) {
                            witness.requeueAsked.add(address.id());
                        }
                        network.after(network.random.nextInt(withinMillis), () -> plane.send(new Mail(address, whim)));
                    }
                }));
    }

    private void untilCreated(Address address, Command create, Runnable then) {
        plane.deliver(address, new Message.Envelope(create, null, null));
        network.after(10, () -> {
            if (plane.entities.get(address).journal.isEmpty()) {
                untilCreated(address, create, then);
            } else {
                then.run();
            }
        });
    }

    private void mishap() {
        List<SimulatedEntity> actors = List.copyOf(plane.entities.values());
        if (!actors.isEmpty() && network.chance(0.5)) {
            actors.get(network.random.nextInt(actors.size())).handOver();
        }
        if (network.chance(0.01)) {
            plane.loseServer();
        }
        plane.agents.values().stream().filter(agent -> network.chance(0.03)).forEach(SimulatedAgent::connect);
        if (network.chance(0.02)) {
            plane.send(new Mail(
                    Address.POLICIES,
                    network.chance(0.7)
                            ? new Policies.Put("label:desk", "dedicated", DESK, "ann")
                            : new Policies.Remove("label:desk")));
        }
        for (String host : plane.agents.keySet()) {
            if (network.chance(0.01)) {
                Command order = network.chance(0.5)
                        ? new HostCommand.Drain(network.chance(0.5) ? 0L : 30L)
                        : new HostCommand.Resume();
                plane.send(new Mail(Address.host(host), order));
            }
            if (!network.stormy) {
                plane.send(new Mail(Address.host(host), new HostCommand.Resume()));
            }
            if (network.chance(0.02)) {
                plane.send(new Mail(
                        Address.host(host),
                        new HostCommand.Label(
                                network.chance(0.7) ? Map.of("desk", "true") : Map.of(), List.of("desk"))));
            }
        }
        plane.states(JobArray.class).stream()
                .filter(array -> network.chance(0.02))
                .forEach(this::rerunFailedMembers);
        if (network.chance(0.05)) {
            plane.send(new Mail(Address.SWITCH, new SchedulerPause.Set(network.chance(0.3))));
        }
        for (Host host : plane.states(Host.class)) {
            if (network.chance(0.02)) {
                HostState state = network.chance(0.5) ? HostState.SUSPECT : HostState.UP;
                plane.send(new Mail(
                        Address.host(host.name()),
                        new HostCommand.ReportSilence(host.liveness().epoch(), state, "quiet", network.now())));
            }
        }
    }

    /** Only what a user or a heartbeat would do: nothing here wakes an actor that has forgotten its business. */
    private void tidyUp() {
        plane.send(new Mail(Address.SWITCH, new SchedulerPause.Set(false)));
        plane.states(Host.class)
                .forEach(host -> plane.send(new Mail(
                        Address.host(host.name()),
                        new HostCommand.ReportSilence(host.liveness().epoch(), HostState.UP, null, network.now()))));
        for (SimulatedEntity actor : plane.entities.values()) {
            if (actor.stored instanceof Job job && job.current() != null) {
                plane.send(new Mail(actor.address, new JobCommand.Suspend(false)));
            }
            if (actor.stored instanceof Vm) {
                plane.send(new Mail(actor.address, new VmCommand.Delete()));
            } else if (!(actor.stored instanceof Absent)
                    && (actor.stored instanceof JobArray
                            || actor.stored.summary().status().equals("held"))) {
                plane.send(new Mail(actor.address, new JobCommand.Release()));
            }
        }
    }

    private void checkAllIsOver() {
        assertThat(plane.entities.values().stream()
                        .filter(entity ->
                                entity.stored instanceof Job job && !job.state().isFinal())
                        .map(entity -> entity.address + " after "
                                + entity.journal.stream().map(Map.Entry::getKey).toList()))
                .as("unfinished jobs")
                .isEmpty();
        assertThat(plane.states(Job.class))
                .hasSizeGreaterThanOrEqualTo(JOBS - JOBS / 10)
                .allSatisfy(job -> {
                    assertThat(job.needsWakingAfterFailover()).isFalse();
                    if (job.spec().tasks() != null && job.shares() != null) {
                        assertThat(job.shares().stream()
                                        .mapToInt(HostShare::tasks)
                                        .sum())
                                .isEqualTo(4);
                    }
                    Integer truth = witness.exitCodes.get(Workload.job(job.id()));
                    boolean cancelledAfterRequeue = job.state() == JobState.CANCELLED
                            && job.startedAt() == null
                            && (job.spec().rerunnable() || job.round() != null);
                    assertThat(job.outcome().exitCode())
                            .as("the exit code of job %s, round %s, in %s", job.id(), job.round(), job.outcome())
                            .isEqualTo(cancelledAfterRequeue ? null : truth);
                    assertThat(job.outcome().exitCode() != null || job.state() == JobState.CANCELLED)
                            .as("job %s has an exit code, in %s", job.id(), job.outcome())
                            .isTrue();
                });
        assertThat(plane.states(JobArray.class)).hasSize(JOBS / 10).allSatisfy(array -> {
            assertThat(array.state().isFinal()).isTrue();
            assertThat(array.view(null).counts().values().stream()
                            .mapToInt(Integer::intValue)
                            .sum())
                    .isEqualTo(8);
            long failed = plane.states(Job.class).stream()
                    .filter(job -> job.id().startsWith(array.id() + ".") && job.state() == JobState.FAILED)
                    .count();
            assertThat(array.view(null).counts().getOrDefault(JobState.FAILED, 0))
                    .as("the failed members of %s", array.id())
                    .isEqualTo(failed);
        });
        assertThat(plane.states(Vm.class))
                .hasSize(VMS)
                .allMatch(vm -> vm.state() == VmState.DELETED && !vm.needsWakingAfterFailover());
        assertThat(plane.states(Pools.class))
                .singleElement()
                .matches(pools -> pools.holders().isEmpty());
        // A slot that missed its release stays as it is until its next claim, and is shown by its host's ledger.
        // It leaves memory once its last directive has a receipt.
        assertThat(plane.entities.values())
                .filteredOn(entity -> entity.stored instanceof Slot)
                .isNotEmpty()
                .allMatch(slot -> slot.stored.pending().isEmpty() || !slot.isInMemory());
        assertThat(plane.states(Host.class))
                .isNotEmpty()
                .allMatch(host ->
                        host.ledger().grants().isEmpty() && host.capacity().open());
        assertThat(plane.agents.values())
                .allMatch(agent -> agent.running.isEmpty() && agent.held.isEmpty() && agent.disks.isEmpty());
        assertThat(plane.schedulerView()).isEqualTo(new SchedulerView(false, 0, 0));
        long revision = plane.states(Policies.class).stream()
                .mapToLong(Policies::revision)
                .sum();
        assertThat(plane.states(Host.class)).allMatch(host -> host.capacity().policyRevision() == revision);
    }
}
