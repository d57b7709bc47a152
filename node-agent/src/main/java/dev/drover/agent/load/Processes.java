package dev.drover.agent.load;

import dev.drover.agent.host.KernelFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The host's processes, for the length of one sample. */
public final class Processes {
    private static final long PAGE_BYTES =
            KernelFiles.bytes(Path.of("/proc/self/smaps"), "KernelPageSize:").orElse(4096L);

    private final Path proc;
    private final boolean listsChildren;
    private @Nullable List<ProcessStat> all;
    private @Nullable Map<Long, List<Long>> byParent;

    public Processes(Path proc) {
        this.proc = proc;
        listsChildren = Files.exists(proc.resolve("thread-self/children"));
    }

    public Path file(long pid, String name) {
        return proc.resolve(pid + "/" + name);
    }

    public Optional<ProcessStat> find(long pid) {
        return KernelFiles.read(file(pid, "stat")).flatMap(line -> ProcessStat.parse(line, PAGE_BYTES));
    }

    public Optional<ProcessStat> find(ProcessStat.Id id) {
        return find(id.pid()).filter(process -> process.id().equals(id));
    }

    public boolean commandLineHas(long pid, String text) {
        return KernelFiles.read(file(pid, "cmdline")).orElse("").contains(text);
    }

    /** The QEMUs of a libvirt domain, whose API does not give their pids. It costs as much as {@link #all}. */
    public Stream<ProcessStat> qemusOf(String domain) {
        return all().stream()
                .filter(process -> process.isQemu() && commandLineHas(process.pid(), "\0guest=" + domain + ","));
    }

    /** Costs a read for each process of the host. */
    public List<ProcessStat> all() {
        if (all == null) {
            all = KernelFiles.list(proc).stream()
                    .filter(KernelFiles::isPid)
                    .flatMap(pid -> find(Long.parseLong(pid)).stream())
                    .toList();
        }
        return all;
    }

    /**
     * The root and its descendants, without looking below those that {@code enter} refuses. A parent is read before its
     * children, so a child that is reaped meanwhile is never counted in both.
     */
    public List<ProcessStat> tree(ProcessStat root, Predicate<ProcessStat> enter) {
        List<ProcessStat> found = new ArrayList<>(List.of(root));
        Set<Long> seen = new HashSet<>(Set.of(root.pid()));
        for (int i = 0; i < found.size(); i++) {
            ProcessStat parent = found.get(i);
            for (long pid : enter.test(parent) ? children(parent) : List.<Long>of()) {
                find(pid)
                        .filter(child -> seen.contains(child.parent()) && seen.add(pid))
                        .ifPresent(found::add);
            }
        }
        return found;
    }

    private List<Long> children(ProcessStat parent) {
        if (listsChildren) {
            Path tasks = file(parent.pid(), "task");
            List<String> threads =
                    parent.threads() == 1 ? List.of(Long.toString(parent.pid())) : KernelFiles.list(tasks);
            List<Long> children = new ArrayList<>();
            threads.forEach(thread -> children.addAll(KernelFiles.pids(tasks.resolve(thread + "/children"))));
            return children;
        }
        if (byParent == null) {
            byParent = all().stream()
                    .collect(Collectors.groupingBy(
                            ProcessStat::parent, Collectors.mapping(ProcessStat::pid, Collectors.toList())));
        }
        return byParent.getOrDefault(parent.pid(), List.of());
    }
}
