package dev.drover.cli.pbs;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.HostTests;
import dev.drover.cli.reading.ShellWords;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Suggestions;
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
    private Document named = Document.empty();

    PbsResources(Warnings warnings) {
        this.warnings = warnings;
    }

    /** A slip in the name of one that Drover knows would change the result, so that is refused. */
    static Document withSitesOwn(Document spec, Directive resource, List<String> known, Warnings warnings) {
        if (resource.name().matches("file|ddisk|jobfs|scratch(_local)?|tmpspace")
                && SIZE.matcher(resource.value()).matches()) {
            return Counts.withIfKnown(spec, resource, Resources.SCRATCH, () -> size(resource), warnings);
        } else if (!warnings.isResource(resource.name())
                && Suggestions.closest(resource.name(), known).isPresent()) {
            throw new Fault(
                    resource.line(),
                    "There is no resource " + resource.label() + " here. Did you mean one of "
                            + String.join(", ", known) + "?");
        }
        return Counts.withIfKnown(
                spec, resource, resource.name(), () -> Counts.read(resource, resource.value()), warnings);
    }

    void add(Directive list) {
        for (String text : ShellWords.list(list.value())) {
            warnings.attempt(() -> {
                // By itself first, so that each bad value is told.
                PbsResources alone = new PbsResources(warnings);
                alone.add(list, text);
                alone.over(Document.empty());
                add(list, text);
            });
        }
    }

    private void add(Directive list, String text) {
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
            case "qos" -> named = named.with("qos", warnings.qos(resource, resource.value()));
            case "advres" -> named = named.with("reservation", resource.value());
            case "software" -> {
                String[] parts = resource.value().split("[+:]", 2);
                named = Counts.withIfKnown(
                        named,
                        resource,
                        parts[0],
                        () -> parts.length == 1 ? 1 : Counts.read(resource, parts[1]),
                        warnings);
            }
            case "nice", "prologue_timeout" -> warnings.ignored(resource, "the queue and -p decide who goes first");
            case "place", "naccesspolicy" -> {
                if (!resource.value()
                        .matches(
                                "(?i)((free|pack|v?scatter|shared|excl|exclhost|singlejob|singleuser|singletask|uniqueuser|group=\\w+)(:|$))+")) {
                    throw resource.invalid(
                            "Give free, pack or scatter, and then excl or shared if you like, as in scatter:excl.");
                } else if (resource.value().contains("=")) {
                    warnings.add(resource, "asks for a group of hosts, and the job may get any.");
                }
                given.put(resource.name(), resource);
            }
            default ->
                named = withSitesOwn(
                        named,
                        resource,
                        List.of("nodes", "select", "ncpus", "procs", "gpus", "mem", "walltime"),
                        warnings);
        }
    }

    /** Whether place or naccesspolicy has a word that matches. */
    private boolean isPlaced(String how) {
        return Stream.of("place", "naccesspolicy")
                .map(given::get)
                .filter(Objects::nonNull)
                .flatMap(place ->
                        Stream.of(place.value().toLowerCase(Locale.ROOT).split(":", -1)))
                .anyMatch(word -> word.matches(how));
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
        Document sized = spec.with(named);
        List<String> tests = new ArrayList<>();
        for (Directive request : requests) {
            sized = switch (request.name()) {
                case "ncpus" -> divided(sized, 1, true).with("nodes", 1L).with("cpus", request.whole(1, 100_000));
                case "procs" ->
                    divided(sized, request.whole(1, 1_000_000), false).with("cpus", 1L);
                default -> chunked(sized, request, tests);
            };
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
        sized = sized.with("memoryBytes", memory > 0 ? memory : null);
        // A chunk's GPUs are its own. Those of -l gpus are for each host.
        boolean gpusEach = chunks == null ? spec.object("tasks").is("gpusEach") : chunks.gpus() > 0;
        return sized.with("requirements", HostTests.all(tests))
                .with("exclusive", isPlaced("excl.*|single.*|uniqueuser") ? true : null)
                .with(
                        "tasks",
                        !sized.has("tasks")
                                ? null
                                : sized.object("tasks")
                                        .with(
                                                "memoryEach",
                                                sized.has("memoryBytes")
                                                        || spec.object("tasks").is("memoryEach"))
                                        .with("gpusEach", gpusEach));
    }

    /** So many chunks, which may share hosts unless they are to be apart. A job that has tasks already keeps that form. */
    private Document divided(Document spec, long count, boolean apart) {
        boolean fixed = count == 1 || apart || isPlaced("v?scatter");
        Document tasks = Document.empty()
                .with("count", count)
                .with("maxPerNode", fixed ? 1L : null)
                .with("maxNodes", !fixed && isPlaced("pack") ? 1L : null);
        return spec.with("nodes", fixed ? count : 1L).with("tasks", fixed && !spec.has("tasks") ? null : tasks);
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
        // A job's named resources are counted for each host, so chunks that have some cannot share one.
        return divided(
                        spec,
                        chunks.count(),
                        !chunks.hosts().isEmpty() || chunks.named().has("resources"))
                .with(
                        "resources",
                        chunks.named().has("resources")
                                ? spec.object("resources").with(chunks.named().object("resources"))
                                : null)
                .with("cpus", chunks.cpus())
                .with("gpus", chunks.gpus() > 0 ? chunks.gpus() : null)
                .with("memoryBytes", chunks.memoryBytes() > 0 ? chunks.memoryBytes() : null);
    }

    /** For each chunk. */
    private long memory(String ofTheJob, String ofAProcess, Document spec) {
        Directive whole = given.get(ofTheJob);
        Directive each = given.get(ofAProcess);
        long nodes = Math.max(1, spec.has("tasks") ? spec.object("tasks").number("count") : spec.number("nodes"));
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
