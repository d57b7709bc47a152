package dev.drover.agent.job;

import dev.drover.agent.host.Cores;
import dev.drover.agent.host.Hardware;
import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.job.state.LiveJob;
import dev.drover.agent.load.Meter;
import dev.drover.agent.work.Libc;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.agent.Attempt;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Keeps VMs, and jobs that have no cores of their own, on the cores that no job owns. */
public final class SharedCores {
    private final BitSet processors = new BitSet();
    private final Supplier<Collection<LiveJob>> jobs;

    /** Where more CPUs are offered than there are, the free cores would be less than the shared work was promised. */
    SharedCores(Cores cores, Cpus offered, Supplier<Collection<LiveJob>> jobs) {
        this.jobs = jobs;
        if (offered.millis() <= 1000L * cores.cpus().size()) {
            cores.cpus().forEach(cpu -> cpu.processors().forEach(processors::set));
        }
    }

    public void confine(List<Meter.Use> work) {
        BitSet free = (BitSet) processors.clone();
        Set<Attempt> owners = new HashSet<>();
        for (LiveJob job : jobs.get()) {
            job.processors.forEach(free::clear);
            if (!job.processors.isEmpty()) {
                owners.add(job.attempt);
            }
        }
        if (!free.isEmpty()) {
            work.stream()
                    .filter(use -> !owners.contains(use.attempt()))
                    .flatMap(use -> use.processes().stream())
                    .forEach(process -> move(Path.of("/proc/" + process.pid()), free));
        }
    }

    /** A new thread or child inherits this. A process that has just ended is no fault. */
    private static void move(Path process, BitSet to) {
        boolean elsewhere = KernelFiles.field(process.resolve("status"), "Cpus_allowed_list:")
                .filter(allowed -> !Hardware.cpuList(allowed).equals(to))
                .isPresent();
        if (elsewhere) {
            long[] mask = to.toLongArray();
            for (String thread : KernelFiles.list(process.resolve("task"))) {
                Libc.C.sched_setaffinity(Integer.parseInt(thread), (long) mask.length * Long.BYTES, mask);
            }
        }
    }
}
