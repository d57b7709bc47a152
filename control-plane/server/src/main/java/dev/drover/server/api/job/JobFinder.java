package dev.drover.server.api.job;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Workload;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.read.Workloads;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobId;
import dev.drover.server.runtime.EntityRouter;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Finds the job, the array or the member that a request names. A member may have no actor yet, and may be named by its number. */
final class JobFinder {
    private final Workloads workloads;
    private final EntityRouter entities;

    JobFinder(Workloads workloads, EntityRouter entities) {
        this.workloads = workloads;
        this.entities = entities;
    }

    /** Gives its id to the request, which must refuse an id that names nothing as not found. */
    <T> CompletableFuture<T> withId(Call call, String reference, Function<String, CompletableFuture<T>> request) {
        return workloads
                .resolve(call.caller(), JobRoutes.KIND, reference, JobRoutes.LIVE)
                .thenCompose(id -> {
                    CompletableFuture<T> asItIs = request.apply(id);
                    return asItIs.exceptionallyCompose(failure -> !id.contains(".")
                                    && requireNonNullElse(failure.getCause(), failure)
                                            instanceof RefusedException refused
                                    && refused.refusal().code() == Refusal.Code.NOT_FOUND
                            ? memberNumbered(Long.parseLong(id))
                                    .thenCompose(member -> member.map(request).orElse(asItIs))
                            : asItIs);
                });
    }

    private CompletableFuture<Optional<String>> memberNumbered(long number) {
        return workloads
                .ids()
                .arrayNumbering(number)
                .thenCompose(id -> id.isEmpty()
                        ? completedFuture(Optional.empty())
                        : entities.read(Address.array(id.get().toString()))
                                .thenApply(state -> state instanceof JobArray array
                                        ? array.memberNumbered(number)
                                        : Optional.empty()));
    }

    CompletableFuture<State> read(String id) {
        JobId parts = JobId.parse(id);
        return entities.read(jobAt(id))
                .thenCompose(state -> state instanceof Absent
                        ? entities.read(Address.array(parts.number())).thenCompose(array -> within(array, parts))
                        : completedFuture(state));
    }

    /** The array itself, or the stand-in for the member that the id names, unless that has since got an actor. */
    CompletableFuture<State> within(State state, JobId id) {
        Integer index = id.index();
        if (!(state instanceof JobArray array) || (index != null && !array.hasMember(index))) {
            throw Workloads.unknown(JobRoutes.KIND, id.toString());
        }
        return index == null
                ? completedFuture(array)
                : entities.read(jobAt(id.toString()))
                        .thenApply(member -> member instanceof Absent ? array.standIn(index) : member);
    }

    static Address jobAt(String id) {
        return Address.of(Workload.job(id));
    }
}
