package dev.drover.server.api.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Parcels;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.job.JobSpecBuilder;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobCommand;
import dev.drover.server.job.JobId;
import dev.drover.server.job.JobOrArray;
import dev.drover.server.journal.CatalogProjection;
import dev.drover.server.runtime.EntityRouter;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs again, under the same id, a job that has failed, or the failed members of an array. */
record Reruns(JobFinder finder, SiteRules rules, Parcels parcels, Lists lists, EntityRouter entities) {
    private static final int MOST_AT_ONCE = 10_000;

    /** The work must still be such that its owner could submit it, and its input files must still be there. */
    CompletableFuture<State> of(Call call, JobOrArray job) {
        JobId id = JobId.parse(job.summary().id());
        Address keeper =
                job instanceof Job && id.index() == null ? JobFinder.jobAt(id.number()) : Address.array(id.number());
        return rules.admission(job.owner(), call.caller())
                .thenAccept(admission -> {
                    if (!admission.who().byOperator()) {
                        admission.of(
                                JobSpecBuilder.builder(job.spec()).first(null).build(), null);
                    }
                })
                .thenCompose(admitted -> rules.split(null, job.spec().pools()))
                .thenCompose(known -> JobInputs.claim(parcels, job.owner(), keeper, job.spec()))
                .thenCompose(claimed -> keeper.type() == Address.Type.JOB
                        ? completedFuture(new JobCommand.Rerun(List.of(), 0))
                        : finder.read(id.number()).thenCompose(array -> failedMembers((JobArray) array, id.index())))
                .thenCompose(rerun -> entities.command(keeper, call.signed(rerun)))
                .thenCompose(asked -> finder.read(id.toString()));
    }

    /** The array was read first, so the catalog has the end of each member that it knows to have ended. */
    private CompletableFuture<JobCommand.Rerun> failedMembers(JobArray array, @Nullable Integer only) {
        Filter failed = new Filter(
                CatalogProjection.listingOfMembers(array.id()), List.of(JobState.FAILED.toString()), null, null);
        return lists.fresh(catalog -> catalog.actors(
                        failed,
                        only == null || only == 0 ? "" : CatalogProjection.sortKey(Integer.toString(only - 1)),
                        only == null ? MOST_AT_ONCE : 1))
                .thenApply(found -> new JobCommand.Rerun(
                        found.stream()
                                .map(actor -> requireNonNull(
                                        JobId.parse(Address.parse(actor).id()).index()))
                                .filter(index -> (only == null || only.equals(index)) && array.hasEnded(index))
                                .toList(),
                        array.round()));
    }
}
