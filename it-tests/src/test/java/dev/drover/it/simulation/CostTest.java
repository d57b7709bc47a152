package dev.drover.it.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobCommand;
import dev.drover.server.vm.VmCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds what the control plane spends on a job, and on work that merely runs or waits. Nothing is lost here. */
class CostTest {
    private final Network network = new Network(1);
    private final ControlPlane plane = new ControlPlane(network);
    private SimulatedAgent agent;

    @BeforeEach
    void oneHost() {
        network.stormy = false;
        agent = new SimulatedAgent(
                "h", new Resources(new Cpus(40_000), 64L << 30, 0), network, plane, new Witness(), true);
        plane.agents.put("h", agent);
        agent.connect();
        settle();
    }

    /** Ends just after a digest. */
    private void settle() {
        network.runFor(Duration.ofSeconds(121 - network.nowMillis() / 1000 % 30));
        plane.sent.clear();
        plane.commits = 0;
    }

    private void submit(int id, String fields) {
        JobSpec spec = RequestReader.read(("{\"command\":[\"x\"]" + fields + "}").getBytes(UTF_8), JobSpec.class);
        plane.send(new Mail(
                Address.of(Workload.job(Integer.toString(id))),
                new JobCommand.Submit(Integer.toString(id), spec.checked(), new Payer("ann"))));
    }

    @Test
    void aJobIsFourteenMessagesAndEightCommits() {
        agent.shortestJobMillis = 1000;
        submit(1, "");
        network.runFor(Duration.ofSeconds(25));

        assertThat(plane.states(Job.class))
                .singleElement()
                .matches(job -> job.state().isFinal());
        assertThat(plane.sent.toString())
                .isEqualTo(
                        "{host.Propose=1, host.Reclaim=1, job.Offer=1, job.Reported=2, job.Submit=1, link.Deliver=2, "
                                + "scheduler.CapacityChanged=2, scheduler.Demand=1, scheduler.Withdraw=1, slot.Claim=1, slot.Release=1}");
        assertThat(plane.commits).isEqualTo(8);
    }

    @Test
    void workThatRunsOrWaitsCostsNoMessageAndNoMemory() {
        runAndQueueWork();

        network.runFor(Duration.ofMinutes(10));

        assertThat(plane.sent).isEqualTo(Map.of("host.Reconcile", 20));
        assertThat(plane.commits).isZero();
        assertThat(inMemory()).containsExactly(Address.host("h"));
    }

    @Test
    void norDoesAFailoverOrAReconnectWakeIt() {
        runAndQueueWork();

        for (int i = 0; i < 5; i++) {
            plane.loseServer();
            agent.connect();
            network.runFor(Duration.ofSeconds(5));
        }

        assertThat(plane.sent.keySet()).noneMatch(sent -> sent.matches("(job|vm|slot)\\..*"));
        assertThat(plane.schedulerView()).isEqualTo(new SchedulerView(false, 10, 0));
    }

    @Test
    void aPassivatedJobIsWokenAtItsTime() {
        Instant begin = network.now().plus(Duration.ofHours(2));
        submit(1, ",\"notBefore\":\"" + begin + "\"");
        network.runFor(Duration.ofHours(1));
        assertThat(inMemory()).containsExactly(Address.host("h"));

        network.runFor(Duration.ofHours(1).plusSeconds(1));

        assertThat(plane.states(Job.class).get(0).startedAt()).isBetween(begin, begin.plusMillis(500));
    }

    /** 10 VMs and 35 jobs fill the host, 10 jobs are queued and 5 have a start time. */
    private void runAndQueueWork() {
        agent.shortestJobMillis = Duration.ofDays(1).toMillis();
        VmSpec vm = RequestReader.read(
                "{\"cpus\":0.5,\"memoryBytes\":1073741824,\"disks\":[{\"sizeBytes\":1048576}]}".getBytes(UTF_8),
                VmSpec.class);
        IntStream.rangeClosed(1, 10)
                .mapToObj(Integer::toString)
                .forEach(id -> plane.send(new Mail(
                        Address.of(Workload.vm(id)),
                        new VmCommand.Create(
                                id, new Blueprint(vm.checked(), List.of(), List.of()), new Payer("ann")))));
        settle();
        IntStream.rangeClosed(1, 50)
                .forEach(id -> submit(id, id > 45 ? ",\"notBefore\":\"2030-01-01T00:00:00Z\"" : ""));
        settle();
        assertThat(agent.running).hasSize(45);
    }

    private List<Address> inMemory() {
        return plane.entities.values().stream()
                .filter(SimulatedEntity::isInMemory)
                .map(entity -> entity.address)
                .toList();
    }
}
