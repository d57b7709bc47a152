package dev.drover.server.api.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Parcels;
import dev.drover.persistence.Parcels.Parcel;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.ParcelView;
import dev.drover.protocol.api.job.Transfer;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.job.Job;
import dev.drover.server.quota.ServerDisk;
import dev.drover.server.runtime.EntityRouter;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** The files that travel with jobs: from a user to the database, to a host, and back. No archive is opened here. */
public final class TransferRoutes implements Resource {
    private final JobRoutes jobs;
    private final Parcels parcels;
    private final EntityRouter entities;
    private final ParcelStreams streams;

    public TransferRoutes(
            JobRoutes jobs, Parcels parcels, ServerDisk disk, EntityRouter entities, ActorSystem<?> system) {
        this.jobs = jobs;
        this.parcels = parcels;
        this.entities = entities;
        streams = new ParcelStreams(parcels, disk, system);
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("showInput", "GET /v1/inputs/{sha256}", Access.USER)
                        .summary("Ask whether the caller has uploaded an input, and keep it for another day")
                        .gives(200, Body.json(ParcelView.class))
                        .to(this::showInput),
                Route.of("addInput", "PUT /v1/inputs/{sha256}", Access.USER)
                        .summary("Upload a tar archive for a job's transfer.inputs")
                        .takes(Body.BYTES)
                        .gives(200, Body.json(ParcelView.class))
                        .to(this::addInput),
                Route.of("listJobOutputs", "GET /v1/jobs/{id}/parcels", Access.USER)
                        .summary("List, by job id, the outputs that wait for a job or an array's members")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(ParcelView.class))
                        .to(this::listOutputs),
                Route.of("jobOutputs", "GET /v1/jobs/{id}/outputs", Access.USER)
                        .summary("The files that a job sent back, as a tar archive")
                        .gives(200, Body.BYTES)
                        .to(this::outputs),
                Route.of("deleteJobOutputs", "DELETE /v1/jobs/{id}/outputs", Access.USER)
                        .summary("Drop the files that a job sent back")
                        .to(this::deleteOutputs),
                Route.of("agentInputs", "GET /v1/agents/{host}/jobs/{id}/attempts/{number}/inputs", Access.AGENT)
                        .summary("The input archives of one of the host's jobs, end to end")
                        .gives(200, Body.BYTES)
                        .to(this::inputsForHost),
                Route.of("agentOutputs", "PUT /v1/agents/{host}/jobs/{id}/attempts/{number}/outputs", Access.AGENT)
                        .summary("Hand over the outputs of one of the host's jobs")
                        .takes(Body.BYTES)
                        .to(this::outputsFromHost));
    }

    CompletableFuture<ParcelView> showInput(Call call) {
        String name = checksum(call);
        return kept(call.caller().name(), name)
                .thenApply(found -> new ParcelView(
                        name,
                        found.orElseThrow(() -> Responses.notFound("input", name, "Upload it."))
                                .sizeBytes()));
    }

    CompletableFuture<ParcelView> addInput(Call call) {
        String name = checksum(call);
        return streams.store(call, call.caller().name(), name, true).thenApply(size -> new ParcelView(name, size));
    }

    private static String checksum(Call call) {
        if (!call.path("sha256").matches("[0-9a-f]{64}")) {
            throw Refusal.invalid(
                            "The path does not end in a SHA-256.", "Give the archive's, as 64 hexadecimal digits.")
                    .exception();
        }
        return call.path("sha256");
    }

    CompletableFuture<Page<ParcelView>> listOutputs(Call call) {
        String after = call.after("[\\d.]+");
        int limit = call.limit();
        return jobs.own(call)
                .thenCompose(job -> parcels.family(
                        Privacy.owner(job),
                        outputsOf(job),
                        after.isEmpty() ? "" : JobFinder.jobAt(after).toString(),
                        limit + 1))
                .thenApply(found -> Pages.of(
                        found.stream()
                                .map(parcel -> new ParcelView(
                                        Address.parse(parcel.name()).id(), parcel.sizeBytes()))
                                .toList(),
                        limit,
                        ParcelView::name));
    }

    CompletableFuture<HttpResponse> outputs(Call call) {
        return jobs.own(call)
                .thenCompose(job -> kept(Privacy.owner(job), outputsOf(job))
                        .thenApply(found -> streams.send(List.of(found.orElseThrow(() -> Responses.notFound(
                                "output of job",
                                job.summary().id(),
                                "It has sent none, or they have been fetched."))))));
    }

    CompletableFuture<Void> deleteOutputs(Call call) {
        return jobs.own(call)
                .thenCompose(job -> kept(Privacy.owner(job), outputsOf(job)))
                .thenCompose(found ->
                        found.map(parcel -> parcels.delete(parcel.id())).orElse(completedFuture(0)))
                .thenAccept(deleted -> {});
    }

    CompletableFuture<HttpResponse> inputsForHost(Call call) {
        return placedOnCaller(call).thenCompose(job -> {
            Transfer transfer = requireNonNull(job.spec().transfer());
            return parcels.keep(job.owner(), JobInputs.checksums(transfer), null)
                    .thenApply(kept -> streams.send(JobInputs.uploaded(transfer, kept)));
        });
    }

    CompletableFuture<Void> outputsFromHost(Call call) {
        CompletableFuture<Void> stored = placedOnCaller(call)
                .thenCompose(job -> streams.store(call, job.owner(), outputsOf(job), false))
                .thenAccept(size -> {});
        // An agent hears no answer until it has sent everything, and would take a refusal for an outage.
        return stored.exceptionallyCompose(failure -> streams.discard(call).thenCompose(done -> stored));
    }

    private CompletableFuture<Job> placedOnCaller(Call call) {
        long number = Call.number("The attempt's number", call.path("number"), 1, Integer.MAX_VALUE);
        String id = call.path("id");
        return (Workload.isId(id) ? entities.read(JobFinder.jobAt(id)) : completedFuture(new Absent()))
                .thenCompose(state -> {
                    Placement current =
                            state instanceof Job job && job.spec().transfer() != null ? job.current() : null;
                    return current != null
                                    && current.number() == number
                                    && current.host().equals(call.caller().name())
                            ? completedFuture((Job) state)
                            : entities.read(Address.host(call.caller().name()))
                                    .thenCompose(host -> CompletableFuture.failedFuture(
                                            notPlacedOn(host).exception()));
                });
    }

    /** After a restore, the job may be about to hear of that attempt. */
    private static Refusal notPlacedOn(State host) {
        return host instanceof Host known && known.isAwaitedAfterRestore()
                ? new Refusal(
                        Refusal.Code.UNAVAILABLE,
                        "This host has yet to say what it ran before the restore.",
                        "Try again.")
                : new Refusal(
                        Refusal.Code.NOT_FOUND,
                        "That attempt is not on this host, or has no files.",
                        "Ask only for those that an order names.");
    }

    private static String outputsOf(State job) {
        return JobFinder.jobAt(job.summary().id()).toString();
    }

    private CompletableFuture<Optional<Parcel>> kept(String owner, String name) {
        return parcels.keep(owner, List.of(name), null).thenApply(found -> Optional.ofNullable(found.get(name)));
    }
}
