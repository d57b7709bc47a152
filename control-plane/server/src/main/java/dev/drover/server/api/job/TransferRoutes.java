package dev.drover.server.api.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Parcels;
import dev.drover.persistence.Parcels.Parcel;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.JobSpec;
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
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/** The files that travel with jobs: from a user to the database, to a host, and back. No archive is opened here. */
public final class TransferRoutes implements Resource {
    private static final long MOST_BYTES_A_USER = 32L << 30;
    private static final Duration LONGEST_STALL = Duration.ofMinutes(2);

    private final JobRoutes jobs;
    private final Parcels parcels;
    private final EntityRouter entities;
    private final ActorSystem<?> system;

    private final ServerDisk disk;

    public TransferRoutes(
            JobRoutes jobs, Parcels parcels, ServerDisk disk, EntityRouter entities, ActorSystem<?> system) {
        this.disk = disk;
        this.jobs = jobs;
        this.parcels = parcels;
        this.entities = entities;
        this.system = system;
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

    /** Keeps a new job's inputs until it has finished, or refuses it. */
    static CompletableFuture<Void> claimInputs(Parcels parcels, String owner, Address job, JobSpec spec) {
        Set<String> names = spec.transfers().stream()
                .flatMap(transfer -> checksums(transfer).stream())
                .collect(Collectors.toSet());
        return names.isEmpty()
                ? completedFuture(null)
                : parcels.keep(owner, names, job.toString())
                        .thenAccept(kept -> spec.transfers()
                                .forEach(transfer ->
                                        requireWithinLimit("The job's inputs", size(inputs(transfer, kept)))));
    }

    private static List<String> checksums(Transfer transfer) {
        return transfer.sent().stream()
                .map(input -> requireNonNullElse(input.sha256(), ""))
                .toList();
    }

    private static List<Parcel> inputs(Transfer transfer, Map<String, Parcel> kept) {
        return transfer.sent().stream()
                .map(input -> Optional.ofNullable(input.sha256())
                        .map(kept::get)
                        .orElseThrow(() -> Refusal.invalid(
                                        "The input '" + Checks.shortened(input.path()) + "' has not been uploaded.",
                                        "PUT its archive to /v1/inputs/SHA256, and give that sha256.")
                                .exception()))
                .toList();
    }

    private static long size(List<Parcel> all) {
        return all.stream().mapToLong(Parcel::sizeBytes).sum();
    }

    private static void requireWithinLimit(String what, long bytes) {
        if (bytes > Transfer.MOST_BYTES) {
            throw new Refusal(
                            Refusal.Code.TOO_LARGE,
                            what + " take " + Sizes.format(bytes) + ", and the limit is "
                                    + Sizes.format(Transfer.MOST_BYTES) + ".",
                            "Keep large data on a shared file system.")
                    .exception();
        }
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
        return store(call, call.caller().name(), name, true).thenApply(size -> new ParcelView(name, size));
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
                        after.isEmpty() ? "" : Address.of(Workload.job(after)).toString(),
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
                        .thenApply(found -> send(List.of(found.orElseThrow(() -> Responses.notFound(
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
            return parcels.keep(job.owner(), checksums(transfer), null).thenApply(kept -> send(inputs(transfer, kept)));
        });
    }

    CompletableFuture<Void> outputsFromHost(Call call) {
        CompletableFuture<Void> stored = placedOnCaller(call)
                .thenCompose(job -> store(call, job.owner(), outputsOf(job), false))
                .thenAccept(size -> {});
        // An agent hears no answer until it has sent everything, and would take a refusal for an outage.
        return stored.exceptionallyCompose(failure -> call.request()
                .entity()
                .getDataBytes()
                .limitWeighted(Transfer.MOST_BYTES, bytes -> (long) bytes.size())
                .idleTimeout(LONGEST_STALL)
                .runWith(Sink.ignore(), system)
                .handle((done, alreadyRead) -> done)
                .thenCompose(done -> stored));
    }

    private CompletableFuture<Job> placedOnCaller(Call call) {
        long number = Call.number("The attempt's number", call.path("number"), 1, Integer.MAX_VALUE);
        String id = call.path("id");
        return (Workload.isId(id) ? entities.read(Address.of(Workload.job(id))) : completedFuture(new Absent()))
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
        return Address.of(Workload.job(job.summary().id())).toString();
    }

    private CompletableFuture<Optional<Parcel>> kept(String owner, String name) {
        return parcels.keep(owner, List.of(name), null).thenApply(found -> Optional.ofNullable(found.get(name)));
    }

    private HttpResponse send(List<Parcel> all) {
        Source<ByteString, NotUsed> bytes = Source.from(all)
                .flatMapConcat(parcel ->
                        Source.range(0, parcel.pieces() - 1).mapAsync(1, number -> parcels.piece(parcel.id(), number)))
                .map(ByteString::fromArrayUnsafe);
        return HttpResponse.create()
                .withEntity(HttpEntities.create(ContentTypes.APPLICATION_OCTET_STREAM, size(all), bytes));
    }

    /** An upload that breaks off, or is not what its checksum says, leaves nothing. */
    private CompletableFuture<Long> store(Call call, String owner, String name, boolean byChecksum) {
        long size = call.request().entity().getContentLengthOption().orElse(0);
        if (size == 0) {
            throw Refusal.invalid("The archive is empty, or its length is not given.", "Send it with a Content-Length.")
                    .exception();
        }
        requireWithinLimit("The files", size);
        disk.requireRoomFor(size);
        long most = disk.holdsDatabase() ? Math.min(MOST_BYTES_A_USER, disk.quarter()) : MOST_BYTES_A_USER;
        return parcels.begin(owner, size, most).thenCompose(begun -> {
            long id = begun.orElseThrow(() -> new Refusal(
                            Refusal.Code.TOO_LARGE,
                            "The files kept for the jobs of " + owner + " would take over " + Sizes.format(most) + ".",
                            "Run drover job fetch for those that have ended.")
                    .exception());
            CompletableFuture<Long> stored = receive(call, id).thenCompose(checksum -> {
                if (byChecksum && !checksum.equals(name)) {
                    throw Refusal.invalid("The archive's SHA-256 is " + checksum + ".", "Send it again, under that.")
                            .exception();
                }
                return completedFuture(size);
            });
            return stored.exceptionallyCompose(failure -> parcels.delete(id).thenCompose(deleted -> stored))
                    .thenCompose(whole -> parcels.finish(id, owner, name, !byChecksum))
                    .thenApply(finished -> size);
        });
    }

    /** Gives the checksum. */
    private CompletableFuture<String> receive(Call call, long parcel) {
        MessageDigest digest = Sha256.digest();
        return call.request()
                .entity()
                .getDataBytes()
                .idleTimeout(LONGEST_STALL)
                .recoverWithRetries(
                        1,
                        Throwable.class,
                        () -> Source.failed(Refusal.invalid("The upload broke off.", "Send it again, whole.")
                                .exception()))
                .statefulMap(
                        ByteString::emptyByteString,
                        TransferRoutes::wholePieces,
                        rest -> Optional.of(rest.isEmpty() ? List.<ByteString>of() : List.of(rest)))
                .mapConcat(pieces -> pieces)
                .zipWithIndex()
                .mapAsync(1, piece -> {
                    byte[] bytes = piece.first().toArray();
                    digest.update(bytes);
                    return parcels.add(parcel, piece.second(), bytes);
                })
                .runWith(Sink.ignore(), system)
                .toCompletableFuture()
                .thenApply(done -> HexFormat.of().formatHex(digest.digest()));
    }

    private static Pair<ByteString, List<ByteString>> wholePieces(ByteString held, ByteString more) {
        List<ByteString> pieces = new ArrayList<>();
        ByteString rest = held.concat(more);
        for (; rest.size() >= Parcels.PIECE_BYTES; rest = rest.drop(Parcels.PIECE_BYTES)) {
            pieces.add(rest.take(Parcels.PIECE_BYTES));
        }
        return Pair.create(rest, pieces);
    }
}
