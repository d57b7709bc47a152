package dev.drover.it.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Order;
import java.util.HashMap;
import java.util.Map;

/** One host's copies of VMs' local disks, kept by the real agent's rules. Each says which of its guest's writes it has. */
final class LocalDisks {
    private static final long NOT_WHOLE = -1;

    private record Copy(long operation, long writes) {}

    private final Map<Workload, Copy> copies = new HashMap<>();
    private final Map<Workload, Long> writes;

    /** @param writes how often each guest has written, wherever it ran */
    LocalDisks(Map<Workload, Long> writes) {
        this.writes = writes;
    }

    void create(Workload vm) {
        if (writes.putIfAbsent(vm, 0L) == null) {
            copies.put(vm, new Copy(0, 0));
        }
    }

    /** It does nothing for a VM in a shared datastore. */
    void write(Workload vm) {
        if (writes.containsKey(vm)) {
            assertThat(copies.get(vm))
                    .as("the disks that %s runs on", vm)
                    .extracting(Copy::writes)
                    .isEqualTo(writes.get(vm));
            copies.put(vm, new Copy(copies.get(vm).operation(), writes.merge(vm, 1L, Long::sum)));
        }
    }

    /** False if another copy is in the way. */
    boolean prepare(Workload vm, long operation) {
        return copies.computeIfAbsent(vm, none -> new Copy(operation, NOT_WHOLE))
                        .operation()
                == operation;
    }

    void copyFrom(LocalDisks source, Workload vm) {
        copies.computeIfPresent(
                vm,
                (same, mine) -> new Copy(
                        mine.operation(), source.copies.getOrDefault(vm, mine).writes()));
    }

    void drop(Order.DropDisks order) {
        copies.computeIfPresent(
                order.attempt().workload(),
                (vm, copy) ->
                        (order.made() ? copy.operation() == order.operation() : copy.operation() < order.operation())
                                ? null
                                : copy);
    }

    void delete(Workload vm) {
        copies.remove(vm);
    }

    boolean isEmpty() {
        return copies.isEmpty();
    }
}
