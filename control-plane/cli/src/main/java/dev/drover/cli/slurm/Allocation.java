package dev.drover.cli.slurm;

import static java.util.Objects.requireNonNull;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.HostTests;
import dev.drover.cli.reading.Warnings;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns Slurm's tasks and their needs into what each host must give. */
final class Allocation {
    static final String OPTIONS =
            "--(nodes|ntasks|ntasks-per-node|cpus-per-task|cpus-per-gpu|mincpus|mem|mem-per-cpu|mem-per-gpu|gres|gpus|gpus-per-node|gpus-per-task|nodelist|exclude|constraint)";

    private static final long MIB = 1 << 20;
    private static final int MOST_HOSTS = 1000;
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,20}(?:\\.\\d{1,20})?)(?:([kmgt])b?)?");

    private static final Pattern HOSTS = Pattern.compile("([^,\\[]+)(?:\\[([\\d,-]+)]([^,\\[]*))?(?:,|$)");

    private final Map<String, Directive> given;
    private final Warnings warnings;
    private final List<String> tests = new ArrayList<>();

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
        if (tasks > 0 && perNode > 0 && tasks > nodes * perNode) {
            throw requireNonNull(given.get("--ntasks")).invalid("That is more than --nodes times --ntasks-per-node.");
        }
        long hosts = tasks > 0 ? Math.min(Math.max(1, nodes), tasks) : Math.max(1, nodes);
        long allTasks = tasks > 0 ? tasks : hosts * perNode;
        long tasksHere = Math.max(1, shareOf(allTasks, hosts));
        long gpus = gpus(hosts, tasksHere);
        boolean asked = Stream.of("--cpus-per-task", "--ntasks", "--ntasks-per-node", "--cpus-per-gpu", "--mincpus")
                .anyMatch(given::containsKey);
        long cpus = asked
                ? Math.max(tasksHere * perTask, Math.max(gpus * number("--cpus-per-gpu", 0), number("--mincpus", 0)))
                : Math.max(1, spec.number("cpus"));
        constrain();
        Document origin = spec.object("origin")
                .with("tasks", allTasks > 0 ? allTasks : null)
                .with("cpusPerTask", given.containsKey("--cpus-per-task") ? perTask : null);
        return spec.with("nodes", nodes > 0 ? hosts : null)
                .with("cpus", asked ? cpus : null)
                .with("gpus", gpus > 0 ? gpus : null)
                .with("memoryBytes", memory(cpus, gpus))
                .with("requirements", HostTests.all(tests))
                .with("origin", origin);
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
                        case "--gres" -> {
                            if (!option.value().matches("(?i)none|gpu(:[^,]+)?")) {
                                throw option.unsupported(
                                        "The only such resource is gpu, of one type. Choose hosts by a label with --constraint.");
                            }
                            yield option.value().equalsIgnoreCase("none")
                                    ? 0
                                    : gpuCount(option, option.value().replaceFirst("^...:?", ""));
                        }
                        case "--gpus-per-node" -> gpuCount(option, option.value());
                        case "--gpus-per-task" -> gpuCount(option, option.value()) * tasksHere;
                        case "--gpus" -> shareOf(gpuCount(option, option.value()), hosts);
                        default -> 0;
                    });
        }
        return most;
    }

    private long gpuCount(Directive option, String text) {
        int colon = text.lastIndexOf(':');
        boolean counted = text.substring(colon + 1).matches("\\d+");
        String type = counted ? text.substring(0, Math.max(0, colon)) : text;
        if (!type.isEmpty()) {
            tests.add("(TARGET.gpu_type =?= undefined || TARGET.gpu_type == \"" + HostTests.checked(option, type)
                    + "\")");
            warnings.add(
                    option, "names the type " + type + ", which counts only on hosts that have the label gpu_type.");
        }
        return counted ? option.whole(text.substring(colon + 1), 0, 1024) : 1;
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

    /** From {@code a,n[01-03,7]}. */
    private static Set<String> hosts(Directive list) {
        Set<String> hosts = new LinkedHashSet<>();
        Matcher group = HOSTS.matcher(list.value());
        for (int at = 0; at < list.value().length(); at = group.end()) {
            if (!group.region(at, list.value().length()).lookingAt()) {
                throw list.invalid("Write hosts like n1,n[04-07].");
            } else if (group.group(2) == null) {
                hosts.add(group.group(1));
                continue;
            }
            for (String range : group.group(2).split(",", -1)) {
                String[] ends = range.split("-", 2);
                long first = list.whole(ends[0], 0, Integer.MAX_VALUE);
                for (long n = list.whole(ends[ends.length - 1], first, Integer.MAX_VALUE); n >= first; n--) {
                    hosts.add(group.group(1)
                            + "0"
                                    .repeat(Math.max(
                                            0,
                                            ends[0].length() - Long.toString(n).length()))
                            + n
                            + group.group(3));
                    if (hosts.size() > MOST_HOSTS) {
                        throw list.invalid("Name at most " + MOST_HOSTS + " hosts, or give them a label.");
                    }
                }
            }
        }
        return hosts;
    }
}
