package dev.drover.cli.pbs;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.HostTests;
import dev.drover.cli.reading.ShellWords;
import dev.drover.cli.reading.Warnings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The resources of every {@code -l}. The last setting of each stands. */
final class PbsResources {
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,20}(?:\\.\\d{1,20})?)([kmgtp])?([bw])?");
    private static final long BYTES_A_WORD = 4;

    private final Map<String, Directive> given = new LinkedHashMap<>();
    private final Warnings warnings;
    private @Nullable Chunks chunks;

    PbsResources(Warnings warnings) {
        this.warnings = warnings;
    }

    void add(Directive list) {
        for (String text : ShellWords.list(list.value())) {
            String[] pair = text.strip().split("=", 2);
            Directive resource = list.part(pair[0].toLowerCase(Locale.ROOT), pair.length == 1 ? "" : pair[1]);
            if (resource.value().isEmpty()) {
                throw new Fault(
                        list.line(),
                        "The resource '" + resource.label()
                                + "' has no value. Write it like walltime=1:00:00, with no blanks.");
            }
            switch (resource.name()) {
                case "nodes", "select", "ncpus", "procs" -> {
                    // The command line beats the script, however each of them spells its request.
                    given.values()
                            .removeIf(earlier -> list.line() == 0
                                    && earlier.line() > 0
                                    && earlier.name().matches("nodes|select|ncpus|procs"));
                    given.put(resource.name(), resource);
                }
                case "walltime", "mem", "vmem", "pmem", "pvmem", "gpus", "ngpus", "host", "feature" ->
                    given.put(resource.name(), resource);
                case "cput", "pcput" -> warnings.ignored(resource, "only walltime is limited");
                case "file", "ddisk" -> warnings.ignored(resource, "disk space is neither reserved nor limited");
                case "nice", "qos", "prologue_timeout" ->
                    warnings.ignored(resource, "the queue and -p decide who goes first");
                case "place", "naccesspolicy" -> {
                    if (!resource.value().matches("(?i)((free|scatter|shared)(:|$))+")) {
                        throw resource.unsupported(
                                "Each chunk gets its own host, which it may share. To be alone there, ask for all its CPUs.");
                    }
                }
                default ->
                    throw resource.unsupported(
                            "The resources are nodes, select, ncpus, procs, gpus, mem, pmem, vmem, pvmem, walltime, host and feature.");
            }
        }
    }

    /** Lays them over a spec, whose own size counts for what they leave out. */
    Document over(Document spec) {
        List<Directive> requests = Stream.of("nodes", "select", "ncpus", "procs")
                .map(given::get)
                .filter(Objects::nonNull)
                .toList();
        if (requests.size() > 1) {
            throw new Fault(
                    requests.get(1).line(),
                    requests.get(1).name() + " cannot go with "
                            + requests.get(0).name() + ". Give one of them.");
        }
        Document sized = spec;
        List<String> tests = new ArrayList<>();
        for (Directive request : requests) {
            sized = request.name().matches("ncpus|procs")
                    ? spec.with("nodes", 1L).with("cpus", request.whole(1, 100_000))
                    : chunked(spec, request, tests);
        }
        for (Directive resource : given.values()) {
            switch (resource.name()) {
                case "walltime" -> sized = sized.with("walltimeSeconds", resource.walltime(seconds(resource)));
                case "gpus", "ngpus" -> sized = sized.with("gpus", resource.whole(0, 1024));
                case "host" -> tests.add(HostTests.among(resource, List.of(resource.value())));
                case "feature" ->
                    Stream.of(resource.value().split(":", -1))
                            .forEach(name -> tests.add(HostTests.label(resource, name)));
                default -> {}
            }
        }
        long resident = memory("mem", "pmem", sized);
        long virtual = memory("vmem", "pvmem", sized);
        long memory = resident > 0 ? resident : virtual;
        return sized.with("memoryBytes", memory > 0 ? memory : null).with("requirements", HostTests.all(tests));
    }

    /** Adds how a new job's programs are to use its CPUs, once {@link #over} has read that. */
    Document withRanksAndThreads(Document spec) {
        if (chunks == null) {
            return spec;
        }
        Document threads = Document.empty().with("OMP_NUM_THREADS", Long.toString(chunks.threads()));
        return spec.with(
                        "origin",
                        spec.object("origin")
                                .with("tasks", chunks.ranks() > 0 ? chunks.ranks() * chunks.count() : null))
                .with("env", chunks.threads() > 0 ? threads.with(spec.object("env")) : null);
    }

    private Document chunked(Document spec, Directive request, List<String> tests) {
        chunks = Chunks.read(request, warnings);
        tests.addAll(chunks.tests());
        if (!chunks.hosts().isEmpty()) {
            if (new HashSet<>(chunks.hosts()).size() < chunks.count()) {
                throw request.unsupported("Name each host once, with all the CPUs that it is to give.");
            }
            tests.add(HostTests.among(request, chunks.hosts()));
        }
        return spec.with("nodes", chunks.count())
                .with("cpus", chunks.cpus())
                .with("gpus", chunks.gpus() > 0 ? chunks.gpus() : null)
                .with("memoryBytes", chunks.memoryBytes() > 0 ? chunks.memoryBytes() : null);
    }

    /** For each host. */
    private long memory(String ofTheJob, String ofAProcess, Document spec) {
        Directive whole = given.get(ofTheJob);
        Directive each = given.get(ofAProcess);
        long nodes = Math.max(1, spec.number("nodes"));
        return Math.max(
                whole == null ? 0 : (size(whole) + nodes - 1) / nodes,
                each == null ? 0 : each.bytes(Long.toString(size(each)), Math.max(1, spec.number("cpus"))));
    }

    static long size(Directive resource) {
        Matcher size = SIZE.matcher(resource.value());
        if (!size.matches()) {
            throw resource.invalid("Write a size like 750mb or 4gb.");
        }
        long unit = size.group(2) == null ? 1 : Directive.unit(size.group(2));
        return resource.bytes(size.group(1), "w".equalsIgnoreCase(size.group(3)) ? unit * BYTES_A_WORD : unit);
    }

    private static long seconds(Directive resource) {
        if (!resource.value().matches("(\\d{1,10}:){0,3}\\d{1,10}(\\.\\d+)?")) {
            throw resource.invalid("Write a time as [[[DD:]HH:]MM:]SS, such as 36:00:00.");
        }
        String[] fields = resource.value().replaceFirst("\\..*", "").split(":", -1);
        long[] units = {1, 60, 3600, 86_400};
        return IntStream.range(0, fields.length)
                .mapToLong(i -> Long.parseLong(fields[fields.length - 1 - i]) * units[i])
                .sum();
    }
}
