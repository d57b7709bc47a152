package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.LongOptions;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.JobSignal;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code scancel}. Like Slurm's, it says nothing of a job that has ended or is unknown. */
final class Scancel {
    static final String OPTIONS =
            "A:account= b:batch ctld f:full H:hurry jobname= me n:name= w:nodelist= p:partition= Q:quiet s:signal= t:state= u:user= v:verbose";

    private Scancel() {}

    static int run(Invocation call, LongOptions given) {
        List<String> ids = SlurmListing.ids(given.operands());
        // As when a variable is not set. To pass over it would cancel more than was meant.
        if (Stream.concat(
                        given.operands().stream(),
                        given.options().stream()
                                .filter(option -> option.name()
                                        .matches("--(account|jobname|name|nodelist|partition|signal|state|user)"))
                                .map(Directive::value))
                .anyMatch(value -> value.matches("[\\s,]*"))) {
            throw Failure.failed(
                    "An id or a filter is empty, so nothing was cancelled. Give it a value, or leave it out.");
        }
        boolean narrowed = given.has("me")
                || !given.list("account", "jobname", "name", "nodelist", "partition", "state", "user")
                        .isEmpty();
        if (ids.isEmpty() && !narrowed) {
            throw Failure.failed("No job identification provided. Give an id, or a filter such as --me.");
        }
        for (String id : ids) {
            if (!id.matches("\\d+(_\\d+|_\\[[\\d,:%-]+])?")) {
                throw Failure.failed("Invalid job id " + Checks.shortened(id) + ". "
                        + (id.contains(".")
                                ? "To end one step, send TERM to its srun. A member is written 41_3."
                                : "Write it like 41, 41_3 or 41_[3-5]."));
            }
        }
        String signal = given.text("signal");
        int number = signal == null ? 0 : new JobSignal(signal, null).number();
        boolean cancels = signal == null || (number == 9 && !given.has("batch") && !given.has("full"));
        Collection<String> chosen = !narrowed && cancels && ids.stream().noneMatch(id -> id.contains("["))
                ? ids
                : chosen(call, given, ids, cancels);
        int status = 0;
        for (String id : chosen) {
            Request request = Request.post("jobs", id, cancels ? "cancel" : "signal");
            try {
                // A second try could deliver a signal twice.
                call.client()
                        .send(
                                cancels
                                        ? request
                                        : request.body(Document.empty()
                                                        .with("signal", signal)
                                                        .with(
                                                                "to",
                                                                given.has("full")
                                                                        ? "all"
                                                                        : given.has("batch") ? "script" : "steps"))
                                                .within(request.timeout(), Duration.ZERO));
            } catch (Failure e) {
                if (e.status() != Failure.FAILED) {
                    throw e;
                }
                boolean over = "not-found".equals(e.code()) || "wrong-state".equals(e.code());
                if (!over || given.has("verbose")) {
                    call.terminal().note("scancel: error: Kill job error on job id " + id + ": " + e.getMessage());
                }
                status = over ? status : Failure.FAILED;
            }
        }
        return status;
    }

    /** Those that wait come first, or they would take the room of those that are cancelled before them. */
    private static Collection<String> chosen(Invocation call, LongOptions given, List<String> ids, boolean cancels) {
        Document caller = call.client().send(Request.get("whoami"));
        List<String> users = given.list("user");
        boolean ownOnly =
                ids.isEmpty() && users.isEmpty() && !caller.text("role").matches("operator|admin");
        JobFilter filter = JobFilter.of(call.client(), given, ownOnly ? List.of(caller.text("name")) : users);
        SlurmListing listing = new SlurmListing(call.client(), 0, true, false);
        List<SlurmJob> live = (ids.isEmpty()
                        ? listing.all(filter.owners(), filter.partitions()).stream()
                        : ids.stream().flatMap(id -> listing.named(id).stream()))
                .filter(job -> job.state().isLive() && (cancels || job.state() != SlurmState.PENDING))
                .toList();
        Set<String> partly =
                live.stream().filter(filter.negate()).map(SlurmJob::array).collect(Collectors.toSet());
        Set<String> chosen = new LinkedHashSet<>();
        live.stream()
                .filter(filter)
                .sorted(Comparator.comparing(job -> job.state() != SlurmState.PENDING))
                .forEach(job -> {
                    if (cancels
                            && !partly.contains(job.array())
                            && (ids.isEmpty() || (ids.contains(job.array()) && job.index() != null))) {
                        chosen.add(job.array());
                    } else {
                        job.eachMember(index -> true).forEach(member -> chosen.add(member.id()));
                    }
                });
        return chosen;
    }
}
