package dev.drover.agent.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.DiskCopies;
import dev.drover.agent.work.Failures;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This host's VMs, and which attempt of each an order reaches. Calls for one VM come one at a time, in its lane. */
final class Machines {
    private static final Logger LOG = LoggerFactory.getLogger(Machines.class);
    private static final long LONGEST_GRACE_SECONDS = Duration.ofDays(365).toSeconds();
    private static final int MOST_UNANSWERED_DELETES = 16;

    private final VmServices host;
    private final Consumer<String> wake;
    private final Map<String, Machine> machines = new ConcurrentHashMap<>();

    /** The delete orders that wait for their VM to end. */
    private final Map<String, List<Order.DeleteVm>> deletes = new ConcurrentHashMap<>();

    private volatile VmRecord.@Nullable Stop stopOfAll;

    Machines(VmServices host, List<VmRecord> records, Consumer<String> wake) {
        this.host = host;
        this.wake = wake;
        records.forEach(this::add);
    }

    private Machine add(VmRecord record) {
        Machine machine = new Machine(host, record, () -> wake.accept(record.id()));
        machines.put(record.id(), machine);
        return machine;
    }

    Stream<VmRecord> records() {
        return machines.values().stream().map(Machine::record);
    }

    List<Report> reports() {
        return machines.values().stream()
                .filter(machine -> machine.record().phase() != VmRecord.Phase.FORGOTTEN)
                .<Report>map(Machine::report)
                .toList();
    }

    static Duration grace(long seconds) {
        return Duration.ofSeconds(Math.max(0, Math.min(seconds, LONGEST_GRACE_SECONDS)));
    }

    Optional<VmRecord> record(String id) {
        return Optional.ofNullable(machines.get(id)).map(Machine::record);
    }

    /** Each VM takes this up when it next advances, as does any that is ordered later. */
    void stopAll(VmRecord.Stop stop) {
        stopOfAll = stop;
    }

    void abandon() {
        machines.values().forEach(Machine::abandon);
    }

    /** Records what the order asks for. {@link #advance} carries it out. */
    void take(Order order) throws IOException {
        Attempt attempt = order.attempt();
        Machine latest = machines.get(attempt.workload().id());
        int age =
                latest == null ? -1 : Integer.compare(latest.record().attempt().number(), attempt.number());
        if (order instanceof Order.DropDisks drop) {
            dropDisks(drop, latest);
        } else if (order instanceof Order.Forget) {
            if (latest != null && age == 0 && latest.record().over()) {
                forget(latest);
            }
        } else if (order instanceof Order.DeleteVm delete
                && (latest == null || age <= 0 || latest.record().over())) {
            // A database that was rewound may never learn of a later attempt.
            List<Order.DeleteVm> waiting =
                    deletes.computeIfAbsent(attempt.workload().id(), id -> new ArrayList<>());
            if (waiting.size() < MOST_UNANSWERED_DELETES) {
                waiting.add(delete);
            }
        } else if (latest != null && age == 0) {
            apply(order, latest);
            if (!(order instanceof Order.Operate) || latest.record().phase() != VmRecord.Phase.FORGOTTEN) {
                host.sink().accept(latest.report());
            }
        } else if (order instanceof Order.Operate operate) {
            operateUnknown(operate, latest);
        } else if (age > 0 || host.store().isBuried(attempt)) {
            VmEnd end = VmEnd.of(Instant.now(), false, "this attempt was already over");
            host.sink().accept(new VmReport(attempt, null, null, null, null, null, end));
        } else if (latest != null && !latest.isIdle()) {
            // Two attempts never share the disks. The order will be repeated, and finds the older one gone.
            latest.stop(new VmRecord.Stop(Instant.now(), "replaced by attempt " + attempt.number()));
        } else {
            Machine fresh = succeed(latest, attempt);
            if (order instanceof Order.Check || order instanceof Order.Suspend || order instanceof Order.CommitVm) {
                fresh.end(Verdict.failed("lost: its host has no record of it"));
            }
            apply(order, fresh);
        }
    }

    /** It is not answered while something here may still be writing that copy, and so is repeated. */
    private void dropDisks(Order.DropDisks order, @Nullable Machine latest) throws IOException {
        boolean ofLatest = latest != null && latest.record().attempt().equals(order.attempt());
        if (latest != null
                && !latest.isIdle()
                && (ofLatest
                        || latest.record().startedAt() == null
                        || latest.record().underWay() != null)) {
            return;
        }
        boolean dropped = new DiskCopies(host.disks()).drop(order);
        if (latest != null
                && ofLatest
                && (order.datastore() == null
                        || (dropped
                                && order.datastore()
                                        .equals(requireNonNullElse(
                                                latest.record().disks().datastore(), VmSpec.LOCAL))))) {
            latest.giveUpDisks();
            if (latest.record().phase() == VmRecord.Phase.FORGOTTEN) {
                forget(latest);
            }
        }
        host.sink().accept(new Report.DisksDropped(order.attempt(), order.operation()));
    }

    /** An attempt that ended here before it touched its shared disks has left no record, and is still the one to ask. */
    private void operateUnknown(Order.Operate order, @Nullable Machine other) {
        String datastore = order.vm().spec().sharedDatastore();
        if (other == null
                && datastore != null
                && host.store().isBuried(order.attempt())
                && !(order.task() instanceof VmOperation.Migrate)) {
            add(VmRecord.of(order.attempt(), null)
                            .storing(datastore, true)
                            .ending(new Verdict(false, "this attempt was already over", null), Instant.now())
                            .forgotten())
                    .take(order);
        } else {
            host.sink()
                    .accept(new Report.Operated(
                            order.attempt(), order.number(), "its host has no record of it", Instant.now()));
        }
    }

    private Machine succeed(@Nullable Machine earlier, Attempt attempt) {
        if (earlier == null) {
            return add(VmRecord.of(attempt, null));
        }
        try {
            // Its slot may differ from the last attempt's, whose tombstone is all that a delete leaves.
            host.store().bury(earlier.record().attempt());
        } catch (IOException e) {
            LOG.error("Cannot record the end of {}: {}", earlier.record().attempt(), Failures.describe(e));
        }
        return add(VmRecord.of(attempt, earlier.record()));
    }

    private static void apply(Order order, Machine machine) {
        if (order instanceof Order.Stop stop) {
            Duration grace = grace(stop.graceSeconds());
            boolean forced = grace.isZero() && machine.record().startedAt() != null;
            machine.stop(new VmRecord.Stop(Instant.now().plus(grace), forced ? "stopped by force" : null));
        } else {
            machine.take(order);
        }
    }

    /** A VM that has no disks here may never be deleted here, so nothing of it is kept but its tombstone. */
    private void forget(Machine machine) throws IOException {
        VmRecord record = machine.record();
        if (record.disks().kept() || !machine.isIdle() || host.disks().anyExist(record.id(), null)) {
            machine.forget();
        } else {
            erase(record);
        }
    }

    private void erase(VmRecord record) throws IOException {
        host.store().erase(record.attempt());
        machines.remove(record.id());
    }

    /** A VM that stopped here may since have been deleted on another host, which leaves its record here. */
    void tidy(String id) throws IOException {
        Machine machine = machines.get(id);
        if (machine != null && machine.isIdle() && machine.record().phase() == VmRecord.Phase.FORGOTTEN) {
            String datastore = machine.record().disks().datastore();
            if (datastore != null && !host.disks().anyExist(id, datastore)) {
                erase(machine.record());
            } else {
                host.logs().share(machine.record());
            }
        }
    }

    /** Does what the VM still owes, and returns whether to call again shortly. */
    boolean advance(String id) throws IOException, InterruptedException {
        Machine machine = machines.get(id);
        List<Order.DeleteVm> waiting = deletes.get(id);
        if (machine != null) {
            if (waiting != null) {
                machine.markDeleted();
            }
            if (stopOfAll != null
                    && machine.record().startedAt() != null
                    && machine.record().stop() == null) {
                // A guest that has already ended by itself keeps that end.
                machine.advance();
            }
            Optional.ofNullable(stopOfAll).ifPresent(machine::stop);
            boolean again = machine.advance();
            if (!machine.isIdle()) {
                return again;
            }
        }
        if (waiting != null) {
            Order.DeleteVm first = waiting.get(0);
            if (first.sharedDatastore() != null) {
                host.disks().erase(id, first.sharedDatastore());
            }
            host.store()
                    .erase(machine == null ? first.attempt() : machine.record().attempt());
            machines.remove(id);
            for (Order.DeleteVm order : waiting) {
                host.store().bury(order.attempt());
            }
            deletes.remove(id);
            waiting.forEach(order -> host.sink().accept(new Report.VmDeleted(order.attempt(), Instant.now())));
        }
        return false;
    }
}
