package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.syntax.Invocation;
import dev.drover.protocol.HostList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;

/** {@code sinfo}. Hosts share a line if they are alike in all that it shows, other than counts and sizes. */
final class Sinfo {
    static final String OPTIONS =
            "a:all d:dead e:exact o:format= O:Format= hide R:list-reasons local l:long noconvert N:Node n:nodes= h:noheader p:partition= r:responding S:sort= t:states= s:summarize v:verbose";

    private static final Format.Fields FIELDS = Format.Fields.of("""
        allocmem - ALLOCMEM
        allocnodes S ALLOCNODES
        available a AVAIL
        cluster V CLUSTER
        cores Y CORES
        cpus c CPUS
        cpusload O CPU_LOAD
        cpusstate C CPUS(A/I/O/T)
        defaulttime L DEFAULTTIME
        disk d TMP_DISK
        features f AVAIL_FEATURES
        features_act b ACTIVE_FEATURES
        freemem e FREE_MEM
        gres G GRES
        gresused - GRES_USED
        groups g GROUPS
        maxcpuspernode B MAX_CPUS_PER_NODE
        memory m MEMORY
        nodeaddr o NODE_ADDR
        nodeai A NODES(A/I)
        nodeaiot F NODES(A/I/O/T)
        nodehost n HOSTNAMES
        nodelist N NODELIST
        nodes D NODES
        oversubscribe h OVERSUBSCRIBE
        partition P PARTITION
        partitionname R PARTITION
        preemptmode M PREEMPT_MODE
        priorityjobfactor I PRIO_JOB_FACTOR
        prioritytier p PRIO_TIER
        reason E REASON
        root r ROOT
        size s JOB_SIZE
        socketcorethread z S:C:T
        sockets X SOCKETS
        statecompact t STATE
        statelong T STATE
        threads Z THREADS
        time l TIMELIMIT
        timestamp H TIMESTAMP
        user u USER
        version v VERSION
        weight w WEIGHT
        """);

    private static final Set<String> OF_THE_LINE = Set.of("nodelist", "nodes", "nodeai", "nodeaiot", "cpusstate");
    private static final Set<String> SIZES =
            Set.of("cpus", "memory", "sockets", "cores", "threads", "socketcorethread", "cpusload", "freemem");

    /** The hosts are in order of name. A partition that has none still has a line. */
    private record Line(Partition partition, Set<SlurmNode> nodes) {}

    private Sinfo() {}

    static int run(Invocation call, LongOptions given) {
        Format format = FIELDS.chosen(given, call.environment(), "SINFO_FORMAT", usual(given));
        Set<String> hosts = new HashSet<>(HostList.expand(requireNonNullElse(given.text("nodes"), "")));
        List<String> partitions = given.list("partition");
        Map<List<String>, Line> lines = new LinkedHashMap<>();
        for (Partition partition : Partition.all(call.client(), SlurmNode.all(call.client()))) {
            if (!partitions.isEmpty() && !partitions.contains(partition.name())) {
                continue;
            }
            List<SlurmNode> nodes = partition.nodes().stream()
                    .filter(node -> (hosts.isEmpty() || hosts.contains(node.name())) && isWanted(node, given))
                    .sorted(Comparator.comparing(SlurmNode::state))
                    .toList();
            if (nodes.isEmpty() && !given.has("Node") && format.hasAny(Set.of("partition", "partitionname"))) {
                lines.put(List.of(partition.name()), new Line(partition, Set.of()));
            }
            for (SlurmNode node : nodes) {
                List<String> alike =
                        new ArrayList<>(given.has("Node") ? List.of(node.name(), partition.name()) : List.of());
                format.columns().stream()
                        .map(column -> column.field().name())
                        .filter(field -> !OF_THE_LINE.contains(field) && (given.has("exact") || !SIZES.contains(field)))
                        .forEach(field -> alike.add(of(new Line(partition, Set.of(node)), field)));
                lines.computeIfAbsent(
                                alike,
                                first -> new Line(
                                        partition,
                                        new TreeSet<>(Comparator.comparing(SlurmNode::name, HostList.ORDER))))
                        .nodes()
                        .add(node);
            }
        }
        List<Line> shown = new ArrayList<>(lines.values());
        shown.sort(FIELDS.order(
                requireNonNullElse(given.text("sort"), given.has("Node") ? "N" : ""),
                field -> Comparator.comparing((Line line) -> of(line, field), HostList.ORDER)));
        if (given.has("long") && !given.has("noheader")) {
            call.terminal().println(Squeue.now());
        }
        call.terminal().print(format.table(shown, Sinfo::of, !given.has("noheader")));
        return 0;
    }

    private static String usual(LongOptions given) {
        if (given.has("summarize")) {
            return "%#P %.5a %.10l %.16F %N";
        } else if (given.has("list-reasons")) {
            return "%20E %9u %19H %N";
        } else if (given.has("Node")) {
            return given.has("long") ? "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#N %.6D %.#P %6t";
        }
        return given.has("long") ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "%#P %.5a %.10l %.6D %.6t %N";
    }

    private static boolean isWanted(SlurmNode node, LongOptions given) {
        boolean answers = !node.mark().equals("*");
        List<String> states = given.list("states");
        return !(given.has("dead") && answers)
                && !(given.has("responding") && !answers)
                && !(given.has("list-reasons") && node.isUsable())
                && (states.isEmpty()
                        || states.stream()
                                .map(word -> word.toLowerCase(Locale.ROOT))
                                .anyMatch(word -> word.equals("all")
                                        || word.equals(node.state().brief)
                                        || node.state().whole.startsWith(word)
                                        || (word.equals("no_respond") && !answers)));
    }

    private static String of(Line line, String field) {
        Partition partition = line.partition();
        Set<SlurmNode> nodes = line.nodes();
        return switch (field) {
            case "partition" -> partition.name() + (partition.isDefault() ? "*" : "");
            case "partitionname" -> partition.name();
            case "time" -> partition.size("limits", "walltimeSeconds", Spelling::shortLength, "infinite");
            case "defaulttime" -> partition.size("defaults", "walltimeSeconds", Spelling::shortLength, "n/a");
            case "size" -> "1-" + partition.size("limits", "nodes", Long::toString, "infinite");
            case "maxcpuspernode" -> partition.size("limits", "cpus", Long::toString, "UNLIMITED");
            case "preemptmode" -> partition.preemption();
            case "prioritytier" -> Long.toString(1 + partition.spec().number("priority"));
            case "available" -> "up";
            case "allocnodes", "groups" -> "all";
            case "cluster" -> "drover";
            case "oversubscribe" -> "NO";
            case "root" -> "no";
            case "nodelist" ->
                HostList.compress(nodes.stream().map(SlurmNode::name).toList());
            case "nodes" -> Integer.toString(nodes.size());
            case "nodeai", "nodeaiot" ->
                counts(nodes, node -> 1, node -> node.used("cpus") > 0 ? 1 : 0, field.equals("nodeaiot"));
            case "cpusstate" -> counts(nodes, node -> node.total("cpus"), node -> node.used("cpus"), true);
            default -> {
                List<String> values = nodes.stream()
                        .map(node -> of(node, field))
                        .distinct()
                        .sorted(HostList.ORDER)
                        .toList();
                yield values.isEmpty()
                        ? "n/a"
                        : values.get(0)
                                + (values.size() == 1
                                        ? ""
                                        : field.matches("cpusload|freemem")
                                                ? "-" + values.get(values.size() - 1)
                                                : "+");
            }
        };
    }

    /** Allocated and idle; and then other and total. */
    private static String counts(
            Set<SlurmNode> nodes, ToLongFunction<SlurmNode> all, ToLongFunction<SlurmNode> used, boolean whole) {
        long total = nodes.stream().mapToLong(all).sum();
        long allocated = nodes.stream().mapToLong(used).sum();
        long idle = nodes.stream()
                .filter(SlurmNode::isUsable)
                .mapToLong(node -> all.applyAsLong(node) - used.applyAsLong(node))
                .sum();
        return allocated + "/" + idle + (whole ? "/" + (total - allocated - idle) + "/" + total : "");
    }

    private static String of(SlurmNode node, String field) {
        return switch (field) {
            case "allocmem" -> Long.toString(node.used("memoryBytes") >> 20);
            case "cpus", "sockets" -> Long.toString(node.total("cpus"));
            case "cpusload" -> node.cpuLoad();
            case "disk" -> "0";
            case "features", "features_act" -> node.features();
            case "freemem" -> Long.toString((node.total("memoryBytes") - node.used("memoryBytes")) >> 20);
            case "gres" -> node.gres("capacity");
            case "gresused" -> node.gres("allocated");
            case "memory" -> Long.toString(node.total("memoryBytes") >> 20);
            case "nodeaddr", "nodehost" -> node.name();
            case "reason" -> node.reason();
            case "socketcorethread" -> node.total("cpus") + ":1:1";
            case "statecompact" -> node.state().brief + node.mark();
            case "statelong" -> node.state().whole + node.mark();
            case "timestamp", "user" -> "Unknown";
            case "version" -> SlurmCommands.VERSION;
            default -> "1";
        };
    }
}
