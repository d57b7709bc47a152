package dev.drover.cli.pbs;

import static java.util.Objects.requireNonNull;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.HostTests;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A request for hosts: Torque's {@code nodes=2:ppn=8:fast}, or PBS Pro's {@code select=2:ncpus=8:mem=4gb}. Amounts are for each chunk, and 0 where none is named. */
record Chunks(
        long count,
        long cpus,
        long gpus,
        long memoryBytes,
        long ranks,
        long threads,
        SortedSet<String> tests,
        List<String> hosts,
        Document named) {
    private static final int MOST = 1_000_000;

    /** Groups that are joined by a plus sign must be alike. */
    static Chunks read(Directive request, Warnings warnings) {
        Chunks all = null;
        for (String text : request.value().split("\\+", -1)) {
            Chunks next = group(request, text, warnings);
            all = all == null ? next : all.plus(next, request);
        }
        return requireNonNull(all);
    }

    private Chunks plus(Chunks next, Directive request) {
        if (cpus != next.cpus
                || gpus != next.gpus
                || memoryBytes != next.memoryBytes
                || ranks != next.ranks
                || threads != next.threads
                || !tests.equals(next.tests)
                || !named.equals(next.named)
                || hosts.isEmpty() != next.hosts.isEmpty()) {
            throw request.unsupported("A job's chunks are all alike: ask for the largest on each.");
        }
        return new Chunks(
                request.whole(Long.toString(count + next.count), 1, MOST),
                cpus,
                gpus,
                memoryBytes,
                ranks,
                threads,
                tests,
                Stream.concat(hosts.stream(), next.hosts.stream()).toList(),
                named);
    }

    private static Chunks group(Directive request, String text, Warnings warnings) {
        boolean pro = request.name().equals("select");
        List<String> parts = new ArrayList<>(List.of(text.split(":", -1)));
        List<String> hosts = new ArrayList<>();
        long count = 1;
        if (parts.get(0).matches("-?\\d*")) {
            count = request.whole(parts.remove(0), 1, MOST);
        } else if (!pro && !parts.get(0).contains("=")) {
            hosts.add(HostTests.checked(request, parts.remove(0)));
        }
        long cpus = 1;
        long gpus = 0;
        long memory = 0;
        long ranks = 0;
        long threads = 0;
        SortedSet<String> tests = new TreeSet<>();
        Document named = Document.empty();
        Directive gpuType = null;
        for (String part : parts) {
            String[] pair = part.split("=", 2);
            Directive item = request.part(pair[0].toLowerCase(Locale.ROOT), pair.length == 1 ? "" : pair[1]);
            switch ((pro ? "select " : "nodes ") + (pair.length == 1 ? "property" : item.name())) {
                case "nodes ppn", "select ncpus" -> cpus = item.whole(1, 100_000);
                case "nodes gpus", "select ngpus" -> gpus = item.whole(0, 1024);
                case "select mem" -> memory = PbsResources.size(item);
                case "select host", "select vnode" -> hosts.add(HostTests.checked(item, item.value()));
                case "select mpiprocs" -> ranks = item.whole(0, 1000);
                case "select ompthreads" -> threads = item.whole(1, 100_000);
                case "nodes property" -> {
                    if (part.matches("shared|exclusive_(process|thread)|default")) {
                        warnings.ignored(request.part(part, ""), "a GPU's mode is left as it is");
                    } else {
                        tests.add(HostTests.label(request, part));
                    }
                }
                case "nodes mem" ->
                    throw request.invalid("mem cannot stand inside nodes. Put a comma before it, not a colon.");
                case "select gpu_type", "select gputype", "select gpu_model" -> gpuType = item;
                default ->
                    named = PbsResources.withSitesOwn(
                            named,
                            item,
                            pro ? List.of("ncpus", "ngpus", "mpiprocs", "ompthreads") : List.of("ppn", "gpus", "ncpus"),
                            warnings);
            }
        }
        long ofType = gpus;
        return new Chunks(
                count,
                cpus,
                gpus,
                memory,
                ranks,
                threads,
                tests,
                hosts,
                gpuType == null
                        ? named
                        : Counts.withIfKnown(
                                named, gpuType, Resources.GPU_TYPE + gpuType.value(), () -> ofType, warnings));
    }
}
