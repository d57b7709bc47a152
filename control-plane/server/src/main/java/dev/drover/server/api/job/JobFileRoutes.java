package dev.drover.server.api.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.command.job.JobFile;
import dev.drover.cli.reading.Reading;
import dev.drover.cli.reading.Site;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Json;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.JobFileSpec;
import dev.drover.protocol.api.job.JobFileView;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.FairLimiter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.SiteRules;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** {@code /v1/job-files}, which reads a file with the CLI's own readers. */
public final class JobFileRoutes implements Resource {
    private static final int MOST_SPECS = 100;

    private final Supplier<CompletableFuture<Site>> site;
    private final FairLimiter turns = new FairLimiter(16);

    /** A long file takes seconds, which no thread of the API can spare. */
    private final Executor reader = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> new Thread(task, "job-files"));

    public JobFileRoutes(SiteRules rules, Supplier<CompletableFuture<List<String>>> resources) {
        site = () -> rules.read()
                .thenCombine(
                        resources.get(),
                        (known, named) -> collection -> collection.equals("queues")
                                ? List.copyOf(known.queues().keySet())
                                : named);
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.of("readJobFile", "POST /v1/job-files", Access.USER)
                .summary("Read a script or a submit file into specs and warnings, and submit nothing")
                .takes(Body.json(JobFileSpec.class))
                .gives(200, Body.json(JobFileView.class))
                .to(this::read));
    }

    private CompletableFuture<JobFileView> read(Call call) {
        JobFileSpec file = call.body(JobFileSpec.class).checked();
        if (!turns.take(call.caller(), 1)) {
            throw Responses.overloaded().exception();
        }
        return site.get()
                .thenApplyAsync(known -> read(file, known), reader)
                .whenComplete((read, failure) -> turns.giveBack(call.caller(), 1));
    }

    private static JobFileView read(JobFileSpec file, Site site) {
        try {
            Reading<List<Document>> reading = JobFile.read(
                    SpecFile.of(requireNonNullElse(file.name(), "-"), file.bytes()),
                    file.format(),
                    JsonText.read(Json.bytes(requireNonNullElse(file.options(), Map.of())), "options"),
                    new Environment(Map.of(), Path.of(requireNonNullElse(file.directory(), "/")), false),
                    site);
            Checks.require(
                    reading.result().size() <= MOST_SPECS,
                    "The file describes over " + MOST_SPECS + " jobs that are not alike.",
                    "Submit it with drover job submit.");
            return new JobFileView(
                    reading.result().stream().map(spec -> checked(spec, file)).toList(), reading.warnings());
        } catch (Failure e) {
            throw Refusal.invalid(String.join("\n", e.messages()), "Nothing was submitted.")
                    .exception();
        } catch (InvalidPathException e) {
            throw Refusal.invalid("The file names something that is no path.", "Correct it.")
                    .exception();
        }
    }

    private static JobSpec checked(Document read, JobFileSpec file) {
        Checks.require(
                !read.has("origin") || file.directory() != null,
                "directory is missing, and a file of this kind has its output written there.",
                "Give the one that you would submit it from.");
        Checks.require(
                read.object("transfer").list("inputs", Document.class).isEmpty() && !read.is("interactive"),
                "The job needs files of yours, or your terminal.",
                "Submit it with drover job submit.");
        Document spec = read.with("workDir", read.has("workDir") || read.has("origin") ? null : file.directory());
        JobSpec job = RequestReader.read(JsonText.compact(spec).getBytes(UTF_8), JobSpec.class);
        var unused = job.checked();
        return job;
    }
}
