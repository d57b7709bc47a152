package dev.drover.agent.vm;

import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.Report.VmEnd;
import dev.drover.protocol.agent.Report.VmReport;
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

    private final Machine.Host host;
    private final Consumer<String> wake;
    private final Map<String, Machine> machines = new ConcurrentHashMap<>();

    /** The delete orders that wait for their VM to end. */
    private final Map<String, List<Attempt>> deletes = new ConcurrentHashMap<>();

    private volatile VmRecord.@Nullable Stop stopOfAll;

    Machines(Machine.Host host, List<VmRecord> records, Consumer<String> wake) {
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
        if (order instanceof Order.Forget) {
            if (latest != null && age == 0 && latest.record().over()) {
                forget(latest);
            }
        } else if (order instanceof Order.DeleteVm && age <= 0) {
            List<Attempt> waiting = deletes.computeIfAbsent(attempt.workload().id(), id -> new ArrayList<>());
            if (waiting.size() < MOST_UNANSWERED_DELETES) {
                waiting.add(attempt);
            }
            if (latest != null) {
                latest.stop(new VmRecord.Stop(Instant.now(), "deleted"));
            }
        } else if (latest != null && age == 0) {
            apply(order, latest);
            host.sink().accept(latest.record().report());
        } else if (age > 0 || host.store().isBuried(attempt)) {
            VmEnd end = VmEnd.of(Instant.now(), false, "this attempt was already over");
            host.sink().accept(new VmReport(attempt, null, null, null, null, null, end));
        } else if (latest != null && !latest.record().over()) {
            // Two attempts never share the disks. The order will be repeated, and finds the older one gone.
            latest.stop(new VmRecord.Stop(Instant.now(), "replaced by attempt " + attempt.number()));
        } else {
            Machine fresh = succeed(latest, attempt);
            if (order instanceof Order.Check || order instanceof Order.Suspend) {
                fresh.end(new Verdict(true, "lost: its host has no record of it"));
            }
            apply(order, fresh);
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
        if (order instanceof Order.StartVm start) {
            machine.start(start);
        } else if (order instanceof Order.Stop stop) {
            long grace = Math.max(0, Math.min(stop.graceSeconds(), LONGEST_GRACE_SECONDS));
            boolean forced = grace == 0 && machine.record().startedAt() != null;
            machine.stop(new VmRecord.Stop(Instant.now().plusSeconds(grace), forced ? "stopped by force" : null));
        } else if (order instanceof Order.Suspend suspend) {
            machine.suspend(suspend);
        }
    }

    /** A VM that has no disks here may never be deleted here, so nothing of it is kept but its tombstone. */
    private void forget(Machine machine) throws IOException {
        VmRecord record = machine.record();
        if (record.disksMade() || host.disks().anyExist(record.id())) {
            machine.forget();
        } else {
            host.store().erase(record.attempt());
            machines.remove(record.id());
        }
    }

    /** Does what the VM still owes, and returns whether to call again shortly. */
    boolean advance(String id) throws IOException, InterruptedException {
        Machine machine = machines.get(id);
        if (machine != null) {
            Optional.ofNullable(stopOfAll).ifPresent(machine::stop);
            boolean again = machine.advance();
            if (!machine.record().over()) {
                return again;
            }
        }
        List<Attempt> waiting = deletes.get(id);
        if (waiting != null) {
            host.store()
                    .erase(machine == null ? waiting.get(0) : machine.record().attempt());
            machines.remove(id);
            for (Attempt attempt : waiting) {
                host.store().bury(attempt);
            }
            deletes.remove(id);
            waiting.forEach(attempt -> host.sink().accept(new Report.VmDeleted(attempt, Instant.now())));
        }
        return false;
    }
}
