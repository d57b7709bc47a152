package dev.drover.agent.load;

import dev.drover.agent.host.KernelFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Drover's own processes, but for the jobs' supervisors: the agent, its helpers, and a server that shares its directory. */
public final class OwnMeter implements Meter {
    /** As the kernel shortens it. */
    private static final String LAUNCHER = "drover-supervis";

    private final Path run;
    private final Supplier<Optional<Long>> libvirt;
    private ProcessTreeCpu family = ProcessTreeCpu.EMPTY;

    /**
     * Makes a meter.
     *
     * @param run the directory of the pid files
     * @param libvirt the process that a private libvirtd descends from
     */
    public OwnMeter(Path run, Supplier<Optional<Long>> libvirt) {
        this.run = run;
        this.libvirt = libvirt;
    }

    @Override
    public Reading read(Processes processes) {
        List<ProcessStat> found = new ArrayList<>();
        named("server.pid", "dev.drover.server.Main", processes)
                .flatMap(processes::find)
                .ifPresent(found::add);
        Stream.of(
                        Optional.of(ProcessHandle.current().pid()),
                        named("postgres.pid", "cluster_name=drover", processes),
                        libvirt.get())
                .flatMap(root -> root.flatMap(processes::find).stream())
                .forEach(root -> found.addAll(processes.tree(root, OwnMeter::hasOwnChildren)));
        // A guest's time is its slot's, and must not be counted again when its parent reaps it.
        family = family.next(family.complete(found, processes), ProcessStat::isQemu);
        return new Reading(0, family.seconds(), List.of());
    }

    private static boolean hasOwnChildren(ProcessStat process) {
        return !process.name().equals(LAUNCHER) && !process.isQemu();
    }

    /** A pid file outlives a crash, so its pid may be anyone's by now. */
    private Optional<Long> named(String pidFile, String inCommandLine, Processes processes) {
        return KernelFiles.pids(run.resolve(pidFile)).stream()
                .findFirst()
                .filter(pid -> processes.commandLineHas(pid, inCommandLine));
    }
}
