package dev.drover.cli.slurm;

import static java.util.Objects.requireNonNull;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.HostTests;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.HostList;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns Slurm's tasks and their needs into what each host must give, or each task if Slurm would choose how many a host gets. */
final class Allocation {
    static final String OPTIONS =
            "--(nodes|ntasks|ntasks-per-node|ntasks-per-gpu|cpus-per-task|cpus-per-gpu|mincpus|mem|mem-per-cpu|mem-per-gpu|gres|gpus|gpus-per-node|gpus-per-task|nodelist|exclude|constraint)";

    private static final long MIB = 1 << 20;
    private static final int MOST_HOSTS = 1000;
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,20}(?:\\.\\d{1,20})?)(?:([kmgt])b?)?");

    private final Map<String, Directive> given;
    private final Warnings warnings;
    private final Set<String> tests = new LinkedHashSet<>();

    private final Map<String, Object> named = new LinkedHashMap<>();

    Allocation(Map<String, Directive> given, Warnings warnings) {
        this.given = given;
        this.warnings = warnings;
    }

    /** The spec may have a size from {@code #PBS} lines, which counts for what Slurm's leave out. */
    Document over(Document spec) {
        long perTask = number("--cpus-per-task", 1);
        long perNode = number("--ntasks-per-node", 0);
        long tasks = number("--ntasks", 0);
        long nodes = nodes(spec, perNode > 0 && tasks > 0 ? shareOf(tasks, perNode) : 0);
        long perGpu = number("--ntasks-per-gpu", 0);
        if (perGpu > 0 && tasks == 0) {
            tasks = perGpu * Math.max(1, nodes) * Math.max(1, gpus(Math.max(1, nodes), 1));
        }
        if (tasks > 0 && perNode > 0 && tasks > nodes * perNode) {
            throw requireNonNull(given.get("--ntasks")).invalid("That is more than --nodes times --ntasks-per-node.");
        }
        long hosts = tasks > 0 ? Math.min(Math.max(1, nodes), tasks) : Math.max(1, nodes);
        long allTasks = tasks > 0 ? tasks : hosts * perNode;
        Document divided = tasks > hosts && perNode == 0 ? divided(spec, tasks, hosts) : null;
        long tasksHere = divided != null ? 1 : Math.max(1, shareOf(allTasks, hosts));
        long gpus = Math.max(gpus(hosts, tasksHere), perGpu > 0 ? shareOf(tasksHere, perGpu) : 0);
        boolean asked = Stream.of(
                        "--cpus-per-task",
                        "--ntasks",
                        "--ntasks-per-node",
                        "--ntasks-per-gpu",
                        "--cpus-per-gpu",
                        "--mincpus")
                .anyMatch(given::containsKey);
        long cpus = asked
                ? Math.max(tasksHere * perTask, Math.max(gpus * number("--cpus-per-gpu", 0), number("--mincpus", 0)))
                : Math.max(1, spec.number("cpus"));
        constrain();
        Long memory = memory(cpus, gpus);
        boolean memoryByCpu = memory != null && given.containsKey("--mem-per-cpu");
        boolean gpusEach = given.containsKey("--gpus-per-task");
        Document origin = spec.object("origin")
                .with("tasks", allTasks > 0 ? allTasks : null)
                .with("cpusPerTask", given.containsKey("--cpus-per-task") ? perTask : null)
                .with("tasksPerNode", perNode > 0 ? perNode : null)
                .with("memoryPerCpuBytes", memoryByCpu ? requireNonNull(memory) / cpus : null);
        return (asked ? spec.without("tasks") : spec)
                .with("nodes", nodes > 0 ? hosts : null)
                .with("cpus", asked ? cpus : null)
                .with("gpus", gpus > 0 ? gpus : null)
                // With every CPU of its hosts, so much for each may be all of their memory.
                .with("memoryBytes", memoryByCpu && spec.is("exclusive") ? null : memory)
                .with(
                        "tasks",
                        divided == null
                                ? null
                                : divided.with("gpusEach", gpusEach)
                                        .with(
                                                "memoryEach",
                                                memoryByCpu || (gpusEach && given.containsKey("--mem-per-gpu"))))
                .with("requirements", HostTests.all(tests))
                .with(
                        "resources",
                        named.isEmpty() ? null : spec.object("resources").with(new Document(named)))
                .with("origin", origin);
    }

    /** Absent if every host is to have as many tasks: there is only one, or something else is asked for by the host. */
    private @Nullable Document divided(Document spec, long tasks, long leastHosts) {
        Directive range = given.get("--nodes");
        long most = range != null && range.value().matches("\\d+-\\d+")
                ? range.whole(range.value().replaceFirst(".*-", ""), leastHosts, 1_000_000)
                : range != null || given.containsKey("--nodelist") ? leastHosts : Long.MAX_VALUE;
        boolean even = most == 1
                || (most == leastHosts && spec.is("exclusive"))
                || Stream.of("--gpus", "--cpus-per-gpu", "--ntasks-per-gpu", "--mincpus")
                        .anyMatch(given::containsKey);
        return even ? null : Document.empty().with("count", tasks).with("maxNodes", most > MOST_HOSTS ? null : most);
    }

    private static long shareOf(long whole, long parts) {
        return (whole + parts - 1) / parts;
    }

    private long number(String name, long otherwise) {
        Directive option = given.get(name);
        return option == null ? otherwise : option.whole(1, 100_000);
    }

    /** 0 if nothing says. Of a range it is the least. */
    private long nodes(Document spec, long implied) {
        Directive count = given.get("--nodes");
        long nodes = count != null
                ? count.whole(count.value().replaceFirst("(?<=\\d)-\\d+$", ""), 1, MOST_HOSTS)
                : implied > 0 ? implied : spec.number("nodes");
        Directive list = given.get("--nodelist");
        if (list == null) {
            return nodes;
        }
        Set<String> hosts = hosts(list);
        if (nodes > hosts.size()) {
            throw list.unsupported("Name as many hosts as the job has, or none.");
        }
        tests.add(HostTests.among(list, hosts));
        return nodes > 0 ? nodes : hosts.size();
    }

    private long gpus(long hosts, long tasksHere) {
        long most = 0;
        for (Directive option : given.values()) {
            most = Math.max(
                    most,
                    switch (option.name()) {
                        case "--gres" -> gpusAmong(option);
                        case "--gpus-per-node" -> gpuCount(option, option.value(), count -> count);
                        case "--gpus-per-task" -> gpuCount(option, option.value(), count -> count * tasksHere);
                        case "--gpus" -> gpuCount(option, option.value(), count -> shareOf(count, hosts));
                        default -> 0;
                    });
        }
        return most;
    }

    private long gpusAmong(Directive resources) {
        List<String> gpus = new ArrayList<>();
        for (String resource : resources.value().replace("gres:", "").split(",", -1)) {
            if (resource.matches("(?i)gpu(:.+)?")) {
                gpus.add(resource.replaceFirst("^...:?", ""));
            } else if (resource.matches("(?i)(gpus|gup|\\d*)(:.*)?|gpu.*=.*")) {
                throw resources.invalid("Write it like gpu:2.");
            } else if (!resource.equalsIgnoreCase("none")) {
                String[] parts = resource.split(":", -1);
                String last = parts[parts.length - 1];
                warnings.resource(
                                resources.part("--gres " + resource, ""),
                                parts[0].matches("tmp(fs|space)?|l?scratch") && last.matches("(?i)\\d+[kmgt]b?")
                                        ? Resources.SCRATCH
                                        : parts[0])
                        .ifPresent(known -> name(
                                known, parts.length > 1 && last.matches("\\d.*") ? Counts.read(resources, last) : 1));
            }
        }
        if (gpus.size() > 1
                && !gpus.stream()
                        .allMatch(gpu ->
                                warnings.gpuType(gpu.replaceFirst(":\\d+$", "")).isPresent())) {
            throw resources.unsupported("Ask for GPUs of one type, or of types that drover resource list shows.");
        }
        return gpus.stream()
                .mapToLong(gpu -> gpuCount(resources, gpu, count -> count))
                .sum();
    }

    private void name(String resource, long count) {
        named.compute(resource, (same, earlier) -> count == 0 ? null : count);
    }

    private long gpuCount(Directive option, String text, LongUnaryOperator onAHost) {
        int colon = text.lastIndexOf(':');
        boolean counted = text.substring(colon + 1).matches("\\d+");
        String type = counted ? text.substring(0, Math.max(0, colon)) : text;
        long count = onAHost.applyAsLong(counted ? option.whole(text.substring(colon + 1), 0, 1024) : 1);
        Optional<String> known = type.isEmpty() ? Optional.empty() : warnings.gpuType(type);
        if (known.isPresent()) {
            name(known.get(), count);
        } else if (!type.isEmpty()) {
            // Where no host knows its types, a file from another site may have any GPU.
            boolean strict = warnings.hasGpuTypes();
            tests.add("(" + (strict ? "" : "TARGET.gpu_type =?= undefined || ") + "TARGET.gpu_type == \""
                    + HostTests.checked(option, type) + "\")");
            warnings.add(
                    option,
                    "names the type " + type
                            + (strict
                                    ? ", which drover resource list does not have. The job waits for a host with that label gpu_type."
                                    : ", which counts only on hosts that have the label gpu_type."));
        }
        return count;
    }

    private @Nullable Long memory(long cpus, long gpus) {
        List<Directive> asked = Stream.of("--mem", "--mem-per-cpu", "--mem-per-gpu")
                .map(given::get)
                .filter(Objects::nonNull)
                .toList();
        if (asked.isEmpty()) {
            return null;
        }
        Directive option = asked.get(asked.size() - 1);
        if (asked.size() > 1) {
            throw new Fault(
                    option.line(),
                    option.name() + " cannot go with " + asked.get(0).name() + ". Give one of them.");
        }
        Matcher size = SIZE.matcher(option.value());
        if (!size.matches()) {
            throw option.invalid("Write a size like 500M or 4G.");
        }
        long each =
                shareOf(option.bytes(size.group(1), size.group(2) == null ? MIB : Directive.unit(size.group(2))), MIB)
                        * MIB;
        long bytes = option.bytes(
                Long.toString(each),
                option.name().equals("--mem") ? 1 : option.name().endsWith("cpu") ? cpus : gpus);
        if (bytes == 0) {
            warnings.add(option, "comes to 0, so the job has no limit on memory, and none is reserved for it.");
        }
        return bytes == 0 ? null : bytes;
    }

    private void constrain() {
        Directive excluded = given.get("--exclude");
        if (excluded != null) {
            tests.add("!" + HostTests.among(excluded, hosts(excluded)));
        }
        Directive constraint = given.get("--constraint");
        if (constraint != null) {
            String text = constraint.value();
            boolean either = text.contains("|");
            if (text.matches("(?s).*[\\[(*].*") || (either && text.matches("(?s).*[&,].*"))) {
                throw constraint.unsupported(
                        "Join labels with only & or only |, or use drover job submit --requirements.");
            }
            tests.add(Stream.of(text.split("[&,|]", -1))
                    .map(name -> HostTests.label(constraint, name))
                    .collect(Collectors.joining(either ? " || " : " && ", "(", ")")));
        }
    }

    private static Set<String> hosts(Directive list) {
        try {
            Set<String> hosts = new LinkedHashSet<>(HostList.expand(list.value()));
            Checks.require(
                    hosts.size() <= MOST_HOSTS,
                    "That is too many.",
                    "Name at most " + MOST_HOSTS + " hosts, or give them a label.");
            return hosts;
        } catch (RefusedException e) {
            throw list.invalid(e.refusal().remedy());
        }
    }
}
