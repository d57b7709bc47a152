package dev.drover.server.scheduler;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.server.dispatch.PlacementRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Gathers the limits that bear on one workload, which asks for so much more and counts as so many more jobs or VMs. */
final class LimitList {
    private final List<Limit> limits = new ArrayList<>();
    private final PlacementRequest shape;
    private final Resources more;
    private final int count;

    LimitList(PlacementRequest shape, Resources more, int count) {
        this.shape = shape;
        this.more = more;
        this.count = count;
    }

    /** In words, {@code who} may have at most so much {@code where}. */
    void add(String who, String where, boolean shared, Holdings has, AccountSpec.AccountLimits most) {
        Function<String, String> words = amount -> who + " may have at most " + amount + where;
        String key = who + where + "/";
        Integer jobs = most.jobs();
        if (jobs != null && shape.kind() == Workload.Kind.JOB) {
            limits.add(new Limit(
                    key + "jobs", shared, jobs, has.jobs(), 0, count, () -> words.apply(jobs + " jobs running")));
        }
        Cpus cpus = most.cpus();
        if (cpus != null) {
            limits.add(new Limit(
                    key + "cpus",
                    shared,
                    cpus.millis(),
                    has.all.cpus().millis(),
                    has.ofVms.cpus().millis(),
                    more.cpus().millis(),
                    () -> words.apply(cpus + " CPUs")));
        }
        Long memory = most.memoryBytes();
        if (memory != null && shape.needs().memoryBytes() == 0) {
            limits.add(new Limit(
                    key + "no memory",
                    shared,
                    0,
                    0,
                    0,
                    1,
                    () -> words.apply(Sizes.format(memory)
                            + " of memory, and it names none; give it some with drover job alter --memory")));
        } else if (memory != null) {
            limits.add(new Limit(
                    key + "memory",
                    shared,
                    memory,
                    has.all.memoryBytes(),
                    has.ofVms.memoryBytes(),
                    more.memoryBytes(),
                    () -> words.apply(Sizes.format(memory) + " of memory")));
        }
        Integer gpus = most.gpus();
        if (gpus != null && more.gpus() > 0) {
            limits.add(new Limit(
                    key + "gpus", shared, gpus, has.all.gpus(), 0, more.gpus(), () -> words.apply(gpus + " GPUs")));
        }
        Integer vms = most.vms();
        if (vms != null && shape.kind() == Workload.Kind.VM) {
            limits.add(new Limit(
                    key + "vms", shared, vms, has.vms, has.vms, count, () -> words.apply(vms + " VMs running")));
        }
    }

    List<Limit> with(List<Limit> others) {
        limits.addAll(others);
        return limits;
    }
}
