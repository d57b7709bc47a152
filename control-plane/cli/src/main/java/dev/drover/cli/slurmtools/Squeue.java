package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** {@code squeue}. */
final class Squeue {
    static final String OPTIONS =
            "A:account= a:all r:array array-unique o:format= O:Format= hide j:jobs? l:long local me n:name= noconvert w:nodelist= h:noheader p:partition= P:priority q:qos= R:reservation= S:sort= start t:states= s:steps? u:user= v:verbose";

    private static final String USUAL = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
    private static final String LONG = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    private static final String STARTS = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    private static final String STEPS = "%.15i %.8j %.9P %.8u %.9M %N";

    private Squeue() {}

    static int run(Invocation call, LongOptions given) {
        boolean steps = given.has("steps");
        Format format = (steps ? QueueFields.OF_STEPS : QueueFields.OF_JOBS)
                .chosen(
                        given,
                        call.environment(),
                        "SQUEUE_FORMAT",
                        steps ? STEPS : given.has("long") ? LONG : given.has("start") ? STARTS : USUAL);
        JobFilter filter = JobFilter.of(call.client(), given, given.list("user"));
        boolean ended = given.has("states") && !filter.states().stream().allMatch(SlurmState::isLive);
        SlurmListing listing = new SlurmListing(
                call.client(), ended ? SlurmJob.KEPT_SECONDS : 0, !format.hasAny(QueueFields.PRIVATE), steps);
        // The ids may touch -j or follow it.
        List<String> ids = SlurmListing.ids(Stream.concat(
                        given.options().stream()
                                .filter(option -> option.name().matches("--jobs|--steps"))
                                .map(option -> option.value().replaceAll("\\.\\w+", "")),
                        given.operands().stream())
                .toList());
        if (!given.operands().isEmpty() && !given.has("jobs")) {
            throw Failure.failed(
                    "Unrecognized option: " + Checks.shortened(given.operands().get(0)) + ". Put -j before an id.");
        }
        List<SlurmJob> jobs = new ArrayList<>(
                ids.isEmpty()
                        ? listing.all(filter.owners(), filter.partitions())
                        : ids.stream().flatMap(id -> listing.named(id).stream()).toList());
        jobs.removeIf(job -> (ended || !ids.isEmpty()) && job.isForgotten());
        if (ids.size() == 1 && jobs.isEmpty() && !isKnown(call, ids.get(0))) {
            return SlurmCommands.unknownJob(call);
        }
        jobs.removeIf(job -> !filter.test(job)
                || !(ended || job.state().isLive())
                || (given.has("start") && job.state() != SlurmState.PENDING));
        QueueFields fields = new QueueFields(given.has("noconvert") ? "M" : null);
        List<SlurmJob> shown = new ArrayList<>(
                given.has("array")
                        ? jobs.stream()
                                .flatMap(job -> job.eachMember(index -> true).stream())
                                .toList()
                        : jobs);
        // They come by id, and the sort is stable.
        shown.sort(QueueFields.OF_JOBS.order(
                requireNonNullElse(
                        given.text("sort"),
                        requireNonNullElse(call.environment().get("SQUEUE_SORT"), "P,t,-p")),
                fields::order));
        boolean header = !given.has("noheader");
        if (given.has("long") && header) {
            call.terminal().println(now());
        }
        call.terminal()
                .print(
                        steps
                                ? format.table(
                                        shown.stream()
                                                .flatMap(job -> SlurmStep.of(job).stream())
                                                .filter(step -> step.state().isLive())
                                                .toList(),
                                        fields::of,
                                        header)
                                : format.table(shown, fields::of, header));
        SlurmListing.noteStale(call, "squeue", shown);
        return 0;
    }

    /** An array whose members have all just ended has no line, and is still no unknown job. */
    private static boolean isKnown(Invocation call, String id) {
        return new SlurmListing(call.client(), SlurmJob.KEPT_SECONDS, true, false)
                .named(id).stream().anyMatch(job -> !job.isForgotten());
    }

    static String now() {
        return DateTimeFormatter.ofPattern("EEE MMM dd HH:mm:ss yyyy", Locale.US)
                .format(LocalDateTime.now(ZoneId.systemDefault()));
    }
}
