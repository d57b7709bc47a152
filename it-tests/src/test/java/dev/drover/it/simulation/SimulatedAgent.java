package dev.drover.it.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.job.OrderRule;
import dev.drover.agent.job.state.Tombstones;
import dev.drover.agent.link.Receipts;
import dev.drover.protocol.Abilities;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Usage;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.JobReport;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.HostCommand;
import dev.drover.server.job.JobCommand;
import dev.drover.server.policy.OwnerActivity;
import dev.drover.server.runtime.Message;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.pekko.actor.typed.ActorRef;

/** A host whose agent decides orders by the real agent's rule for jobs, and which watches what really runs on it. */
final class SimulatedAgent {
    static final int STOPPED = 143;
    static final Resources VM_NEEDS = new Resources(new Cpus(500), 1L << 30, 0);

    final Map<Attempt, Resources> running = new LinkedHashMap<>();
    final Map<Attempt, JobReport> held = new LinkedHashMap<>();

    final LocalDisks disks;
    long shortestJobMillis;

    private final String name;
    private final Resources capacity;
    private final Network network;
    private final ControlPlane plane;
    private final Witness witness;
    private final boolean keepsTombstones;
    private final Map<Attempt, Order.Suspend> suspensions = new HashMap<>();
    /** The attempts that wait for a migrating guest, and whether a whole copy has come. */
    private final Map<Attempt, Boolean> listeners = new HashMap<>();

    private final Map<Attempt, Report.VmEnd> vmEnds = new HashMap<>();
    private final Map<Workload, Long> lastOperation = new HashMap<>();
    private final Map<Workload, Report.Operated> lastOutcome = new HashMap<>();
    /** Those that only hold a slot for a job whose program is on another host. */
    private final Set<Attempt> keepers = new HashSet<>();

    private final Map<Attempt, Long> walltimeSerials = new HashMap<>();

    private Tombstones tombstones = Tombstones.NONE;
    private long keyboardIdleSeconds = 1000;
    private final Receipts receipts = new Receipts();
    private final ActorRef<Message> receiptsTo;
    private LinkCommand.Watch recorded;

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
        disks = new LocalDisks(witness.diskWrites);
        this.keepsTombstones = keepsTombstones;
        receiptsTo = plane.actor(receipt -> receipts.received(((Message.Receipt) receipt).number()));
        network.every(3000, () -> receipts.unacknowledged(reports()).forEach(this::send));
        network.every(Digest.PERIOD.toMillis(), this::sendDigest);
        network.every(2000, () -> {
            keyboardIdleSeconds = network.chance(0.05) ? 0 : keyboardIdleSeconds + 2;
            sample(null);
        });
    }

    private List<Report> reports() {
        return held.values().stream().map(this::asSent).toList();
    }

    private void sendDigest() {
        if (recorded != null) {
            plane.send(new Mail(Address.host(name), new HostCommand.Reconcile(recorded.epoch(), Digest.of(reports()))));
        }
    }

    private void sample(Integer onlySlot) {
        if (recorded == null || !recorded.wantsSamples()) {
            return;
        }
        plane.send(new Mail(
                Address.host(name),
                new HostCommand.Sampled(new OwnerActivity(0, 0, 0, keyboardIdleSeconds, 0, 0), List.of(), onlySlot)));
    }

    void connect() {
        HostFacts facts = new HostFacts(
                "1",
                capacity,
                new Processors(1, 1),
                "tcg",
                null,
                new VmSupport(
                        false,
                        1,
                        List.of(),
                        new TreeMap<>(Map.of("nfs", "id")),
                        null,
                        null,
                        List.of(Abilities.DEVICES)),
                "proc",
                List.of(),
                PowerSaving.NONE);
        plane.send(new Mail(
                Address.host(name),
                new HostCommand.Connect(
                        name, "connection", new ToServer.Hello(1, name, null, null, facts, false, null), 0)));
    }

    void hear(Message.Envelope envelope) {
        envelope.giveReceipt();
        Command command = envelope.command();
        if (command instanceof LinkCommand.Watch watch
                && (recorded == null || watch.revision() >= recorded.revision())) {
            recorded = watch;
            sendDigest();
        }
        if (command instanceof LinkCommand.RepeatSample recap) {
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
        if (order instanceof Order.SetWalltime set) {
            walltimeSerials.merge(attempt, set.serial(), Math::max);
            obey(new Order.Check(attempt));
            return;
        }
        if (order instanceof Order.DropDisks drop) {
            disks.drop(drop);
            send(new Report.DisksDropped(attempt, drop.operation()));
            return;
        }
        if (order instanceof Order.Operate operate) {
            operate(operate);
            return;
        } else if (listeners.containsKey(attempt)
                && !(order instanceof Order.ReceiveVm)
                && !(order instanceof Order.Forget)) {
            closeDoor(attempt, order instanceof Order.CommitVm);
        } else if (order instanceof Order.CommitVm) {
            obey(new Order.Check(attempt));
        }
        if (order instanceof Order.CommitVm) {
            return;
        }
        Resources needs = order instanceof Order.StartJob job
                ? job.spec().needs()
                : order instanceof Order.StartVm || order instanceof Order.ReceiveVm ? VM_NEEDS : null;
        if (needs != null) {
            witness.startOrdered(attempt);
        }
        if (order instanceof Order.StartJob job && !job.hosts().get(0).equals(name)) {
            keepers.add(attempt);
        }
        Order asForAJob = needs != null
                ? new Order.StartJob(attempt, "ann", null, null)
                : order instanceof Order.DeleteVm ? new Order.Stop(attempt, 0) : order;
        switch (OrderRule.decide(asForAJob, held.values(), tombstones)) {
            case START -> {
                if (order instanceof Order.StartJob && network.chance(0.05)) {
                    hold(new JobReport(
                            attempt,
                            null,
                            new Report.JobEnd(network.now(), null, null, null, null, false, "its prologue failed")));
                } else if (order instanceof Order.ReceiveVm receive
                        && receive.disks() != null
                        && !disks.prepare(attempt.workload(), receive.disks().operation())) {
                    vmEnds.put(attempt, Report.VmEnd.of(network.now(), true, "another copy of its disks is here"));
                    hold(new JobReport(attempt, null, end(null, null)));
                } else if (order instanceof Order.ReceiveVm) {
                    listeners.put(attempt, false);
                    hold(new JobReport(attempt, null, null));
                } else {
                    if (order instanceof Order.StartVm vm && vm.vm().spec().sharedDatastore() == null) {
                        disks.create(attempt.workload());
                    }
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
            witness.disksRemoved(attempt.workload());
            disks.delete(attempt.workload());
            send(new Report.VmDeleted(attempt, network.now()));
        }
    }

    private void closeDoor(Attempt attempt, boolean mayRun) {
        if (listeners.remove(attempt) && mayRun) {
            start(attempt, VM_NEEDS);
        } else {
            vmEnds.put(attempt, Report.VmEnd.of(network.now(), true, "nothing ran here"));
            hold(new JobReport(attempt, null, end(null, null)));
        }
    }

    private void operate(Order.Operate order) {
        Workload vm = order.attempt().workload();
        if (order.number() > lastOperation.getOrDefault(vm, 0L)) {
            lastOperation.put(vm, order.number());
            lastOutcome.remove(vm);
            network.after(network.random.nextInt(4000), () -> carryOut(order));
        } else if (lastOutcome.containsKey(vm)) {
            send(lastOutcome.get(vm));
        }
    }

    private void carryOut(Order.Operate order) {
        boolean fails = network.chance(0.2);
        if (order.task() instanceof VmOperation.Migrate migrate) {
            if (running.containsKey(order.attempt())
                    && plane.agents.get(migrate.endpoint().address()).take(migrate.endpoint(), disks)
                    && !fails) {
                depart(order.attempt(), migrate.endpoint());
                return;
            }
            if (vmEnds.containsKey(order.attempt())) {
                return;
            }
            if (running.containsKey(order.attempt())) {
                disks.write(order.attempt().workload());
            }
            fails = true;
        } else if (order.task() instanceof VmOperation.SendDisks send) {
            fails = fails || !plane.agents.get(send.endpoint().address()).take(send.endpoint(), disks);
        }
        Report.Operated outcome =
                new Report.Operated(order.attempt(), order.number(), fails ? "it failed" : null, network.now());
        if (lastOperation.get(order.attempt().workload()) == order.number()) {
            lastOutcome.put(order.attempt().workload(), outcome);
        }
        send(outcome);
    }

    /** The source may die with the copy whole, and before it has said so. */
    private void depart(Attempt attempt, MigrationEndpoint endpoint) {
        boolean crashes = network.chance(0.2);
        vmEnds.put(
                attempt,
                new Report.VmEnd(network.now(), crashes, crashes ? "crashed" : "migrated", !crashes, null, null));
        exit(attempt, STOPPED);
        SimulatedAgent target = plane.agents.get(endpoint.address());
        if (!crashes) {
            network.carry(() -> target.behind(endpoint).ifPresent(waiting -> target.closeDoor(waiting, true)));
        }
    }

    private boolean take(MigrationEndpoint endpoint, LocalDisks source) {
        behind(endpoint).ifPresent(waiting -> {
            listeners.put(waiting, true);
            disks.copyFrom(source, waiting.workload());
        });
        return behind(endpoint).isPresent();
    }

    private Optional<Attempt> behind(MigrationEndpoint endpoint) {
        return listeners.keySet().stream()
                .filter(waiting -> doorOf(waiting).equals(endpoint))
                .findFirst();
    }

    private MigrationEndpoint doorOf(Attempt attempt) {
        return new MigrationEndpoint(name, 49152, "fingerprint", Long.toString(attempt.claim()));
    }

    private void start(Attempt attempt, Resources needs) {
        if (!keepers.contains(attempt)) {
            witness.started(attempt);
        }
        running.put(attempt, needs);
        disks.write(attempt.workload());
        witness.countLicences(plane.agents.values().stream()
                .flatMap(agent -> agent.running.keySet().stream().filter(each -> !agent.keepers.contains(each))));
        assertThat(capacity.covers(running.values().stream().reduce(Resources.NONE, Resources::plus)))
                .as("%s is not overcommitted by %s", name, running)
                .isTrue();
        hold(new JobReport(attempt, network.now(), null));
        if (attempt.workload().kind() == Workload.Kind.JOB && !keepers.contains(attempt)) {
            network.after(
                    shortestJobMillis + network.random.nextInt(20_000), () -> exit(attempt, network.random.nextInt(3)));
        }
    }

    private void exit(Attempt attempt, int code) {
        if (code != STOPPED
                && running.containsKey(attempt)
                && suspensions.containsKey(attempt)
                && suspensions.get(attempt).suspended()) {
            network.after(1000, () -> exit(attempt, code));
        } else if (running.remove(attempt) != null) {
            if (!keepers.contains(attempt)) {
                witness.exited(attempt, code);
            }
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
        send(asSent(report));
    }

    private Report asSent(JobReport report) {
        Order.Suspend told = suspensions.get(report.attempt());
        Boolean suspended = report.startedAt() == null ? null : told != null && told.suspended();
        Instant started = report.startedAt();
        Report.VmEnd end = report.end() == null
                ? null
                : vmEnds.getOrDefault(
                        report.attempt(), Report.VmEnd.of(report.end().at(), false, "stopped"));
        return report.attempt().workload().kind() == Workload.Kind.JOB
                ? new JobReport(
                        report.attempt(),
                        started,
                        report.end(),
                        suspended,
                        null,
                        null,
                        walltimeSerials.get(report.attempt()))
                : new Report.VmReport(
                        report.attempt(),
                        started,
                        started,
                        started == null ? null : "id",
                        listeners.containsKey(report.attempt()) ? doorOf(report.attempt()) : null,
                        started,
                        end,
                        suspended,
                        null,
                        null);
    }

    private void send(Report report) {
        Mail mail = new Mail(Address.of(report.attempt().workload()), new WorkloadCommand.Reported(name, report));
        if (receipts.sending(report) instanceof ToServer.WithReceipt wanted) {
            plane.send(mail, receiptsTo, wanted.number());
        } else {
            plane.send(mail);
        }
    }
}
