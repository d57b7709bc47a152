package dev.drover.it.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.job.OrderRule;
import dev.drover.agent.job.Tombstones;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Usage;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobReport;
import dev.drover.protocol.agent.ToServer;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.HostCommand;
import dev.drover.server.job.JobCommand;
import dev.drover.server.policy.OwnerActivity;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A host whose agent decides orders by the real agent's rule for jobs, and which watches what really runs on it. */
final class SimulatedAgent {
    static final int STOPPED = 143;

    final Map<Attempt, Resources> running = new LinkedHashMap<>();
    final Map<Attempt, JobReport> held = new LinkedHashMap<>();

    private final String name;
    private final Resources capacity;
    private final Network network;
    private final ControlPlane plane;
    private final Witness witness;
    private final boolean keepsTombstones;
    private final Map<Attempt, Order.Suspend> suspensions = new HashMap<>();
    private Tombstones tombstones = Tombstones.NONE;
    private long keyboardIdleSeconds = 1000;

    SimulatedAgent(
            String name,
            Resources capacity,
            Network network,
            ControlPlane plane,
            Witness witness,
            boolean keepsTombstones) {
        this.name = name;
        this.capacity = capacity;
        this.network = network;
        this.plane = plane;
        this.witness = witness;
        this.keepsTombstones = keepsTombstones;
        network.every(
                5000,
                () -> held.values().stream()
                        .filter(report -> report.end() != null)
                        .forEach(this::report));
        network.every(2000, () -> {
            keyboardIdleSeconds = network.chance(0.05) ? 0 : keyboardIdleSeconds + 2;
            sample(null);
        });
    }

    private void sample(Integer onlySlot) {
        plane.send(new Mail(
                Address.host(name),
                new HostCommand.Sampled(new OwnerActivity(0, 0, 0, keyboardIdleSeconds, 0, 0), List.of(), onlySlot)));
    }

    void connect() {
        HostFacts facts = new HostFacts(
                "1", capacity, new Processors(1, 1), "tcg", null, VmSupport.PLAIN, "proc", List.of(), PowerSaving.NONE);
        plane.send(new Mail(
                Address.host(name),
                new HostCommand.Connect(name, "connection", new ToServer.Hello(1, name, null, null, facts, false))));
        held.values().forEach(this::report);
    }

    void hear(LinkCommand command) {
        if (command instanceof LinkCommand.Recap recap) {
            sample(recap.slot());
        }
        if (!(command instanceof LinkCommand.Deliver deliver)) {
            return;
        }
        if (deliver.order() instanceof Order.StartJob start && network.chance(0.05)) {
            // A server freezes with the order in its hand, and the job's user gives up waiting.
            plane.send(new Mail(Address.of(start.attempt().workload()), new JobCommand.Cancel()));
            network.after(network.random.nextInt(60_000), () -> obey(start));
        } else {
            obey(deliver.order());
        }
    }

    private void obey(Order order) {
        Attempt attempt = order.attempt();
        if (order instanceof Order.Suspend suspend) {
            suspensions.merge(attempt, suspend, (known, told) -> told.serial() > known.serial() ? told : known);
            obey(new Order.Check(attempt));
            return;
        }
        Resources needs = order instanceof Order.StartJob job
                ? job.spec().needs()
                : order instanceof Order.StartVm vm ? vm.spec().needs() : null;
        if (needs != null) {
            witness.startOrdered(attempt);
        }
        Order asForAJob = needs != null
                ? new Order.StartJob(attempt, "ann", null)
                : order instanceof Order.DeleteVm ? new Order.Stop(attempt, 0) : order;
        switch (OrderRule.decide(asForAJob, held.values(), tombstones)) {
            case START -> {
                if (order instanceof Order.StartJob && network.chance(0.05)) {
                    hold(new JobReport(
                            attempt,
                            null,
                            new Report.JobEnd(network.now(), null, null, null, null, false, "its prologue failed")));
                } else {
                    start(attempt, needs);
                }
            }
            case STOP -> network.after(network.random.nextInt(2000), () -> exit(attempt, STOPPED));
            case REPORT -> report(held.get(attempt));
            case END_UNSTARTED -> {
                witness.stoppedUnstarted(attempt);
                hold(new JobReport(attempt, null, end(null, null)));
            }
            case END_LOST -> hold(new JobReport(attempt, null, end(null, "lost")));
            case REPORT_OVER -> report(new JobReport(attempt, null, end(null, "over")));
            case FORGET -> {
                held.remove(attempt);
                tombstones = keepsTombstones ? tombstones.with(attempt) : tombstones;
            }
            default -> {}
        }
        if (order instanceof Order.DeleteVm && !running.containsKey(attempt)) {
            send(new Report.VmDeleted(attempt, network.now()));
        }
    }

    private void start(Attempt attempt, Resources needs) {
        witness.started(attempt);
        running.put(attempt, needs);
        assertThat(capacity.covers(running.values().stream().reduce(Resources.NONE, Resources::plus)))
                .as("%s is not overcommitted by %s", name, running)
                .isTrue();
        hold(new JobReport(attempt, network.now(), null));
        if (attempt.workload().kind() == Workload.Kind.JOB) {
            network.after(network.random.nextInt(20_000), () -> exit(attempt, network.random.nextInt(3)));
        }
    }

    private void exit(Attempt attempt, int code) {
        if (code != STOPPED
                && running.containsKey(attempt)
                && suspensions.containsKey(attempt)
                && suspensions.get(attempt).suspended()) {
            network.after(1000, () -> exit(attempt, code));
        } else if (running.remove(attempt) != null) {
            witness.exited(attempt, code);
            hold(new JobReport(attempt, held.get(attempt).startedAt(), end(code, null)));
        }
    }

    private Report.JobEnd end(Integer code, String failure) {
        return new Report.JobEnd(
                network.now(),
                code,
                null,
                failure,
                code == null ? null : new Usage(0.5, 4096),
                code != null && code == STOPPED,
                null);
    }

    private void hold(JobReport report) {
        held.put(report.attempt(), report);
        report(report);
    }

    private void report(JobReport report) {
        Instant started = report.startedAt();
        Report.VmEnd end =
                report.end() == null ? null : Report.VmEnd.of(report.end().at(), false, "stopped");
        send(
                report.attempt().workload().kind() == Workload.Kind.JOB
                        ? report
                        : new Report.VmReport(report.attempt(), started, started, started, end));
    }

    private void send(Report report) {
        plane.send(new Mail(Address.of(report.attempt().workload()), new WorkloadCommand.Reported(name, report)));
    }
}
