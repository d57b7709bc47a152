package dev.drover.server.api.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Ids;
import dev.drover.persistence.Parcels;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.BatchSystem;
import dev.drover.protocol.api.job.DependencySpec;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobSpecBuilder;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.lockspace.LeaseRoutes;
import dev.drover.server.api.read.Futures;
import dev.drover.server.api.read.Reasons;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.Workloads;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobCommand;
import dev.drover.server.job.JobId;
import dev.drover.server.job.JobOrArray;
import dev.drover.server.quota.Budgets;
import dev.drover.server.runtime.EntityRouter;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Admits a new job or array, finds what it names, and stores it. */
record JobSubmits(
        Workloads workloads,
        JobFinder finder,
        Budgets budgets,
        Reasons reasons,
        Parcels parcels,
        EntityRouter entities,
        SiteRules rules,
        Singletons singletons) {
    CompletableFuture<State> submit(Call call) {
        JobSpec asked = call.body(JobSpec.class);
        JobSpec spec = asked.checked();
        long mostBytes = spec.array() == null
                ? Long.MAX_VALUE
                : (long) RequestReader.MOST_ARRAY_BYTES
                        * ArrayIndices.MOST_MEMBERS
                        / spec.array().indices().size();
        if (call.json().size() > mostBytes) {
            throw new Refusal(
                            Refusal.Code.TOO_LARGE,
                            "The spec is too large for an array of so many members: the limit is "
                                    + Sizes.format(mostBytes) + ".",
                            "Split the array, or keep the script in a file that the members run.")
                    .exception();
        }
        CompletableFuture<State> made = spec.awaited().stream().anyMatch(JobSubmits::isSingleton)
                ? singletons.inTurn(
                        call.caller().name(), requireNonNullElse(spec.name(), ""), () -> admit(call, asked, spec))
                : admit(call, asked, spec);
        return workloads.orFirstTry(call, Ids.Series.JOB, spec, made, id -> entities.read(addressOf(id, spec)));
    }

    private CompletableFuture<State> admit(Call call, JobSpec asked, JobSpec spec) {
        String owner = call.caller().name();
        return reasons.requireRoomFor(PlacementRequest.ofJob(spec, new Payer(owner)))
                .thenCompose(room -> rules.admission(owner, call.caller()))
                .thenCompose(admission -> {
                    JobSpec admitted = admission.of(asked, null);
                    return budgets.requireRoomForWork(
                                    budgets.of(owner, admission.rules()),
                                    call.json().size())
                            .thenApply(room -> admitted);
                })
                .thenCombine(
                        rules.split(spec.resources(), spec.pools()),
                        (job, split) -> JobSpecBuilder.builder(job)
                                .resources(split.ofHosts())
                                .pools(split.ofPools())
                                .build())
                .thenCombine(
                        LeaseRoutes.locate(spec.leaseUses(), call.caller(), rules, entities),
                        (job, leases) -> leases.isEmpty() ? job : job.holding(leases))
                .thenCombine(
                        Futures.all(spec.awaited().stream()
                                .distinct()
                                .map(on -> isSingleton(on) ? namesakes(call, spec) : found(call, spec, on))),
                        (job, awaited) -> awaited.isEmpty()
                                ? job
                                : job.awaiting(
                                        awaited.stream().flatMap(List::stream).toList()))
                .thenCompose(whole -> workloads
                        .newId(call, Ids.Series.JOB, spec)
                        .thenCompose(id ->
                                withMemberNumbers(id, whole).thenCompose(numbered -> create(call, id, numbered))));
    }

    private static boolean isSingleton(DependencySpec on) {
        return on.type().equals(DependencySpec.SINGLETON);
    }

    private CompletableFuture<List<DependencySpec>> namesakes(Call call, JobSpec spec) {
        Checks.require(
                spec.name() != null, "A singleton dependency goes by the job's name, and it has none.", "Give it one.");
        return workloads
                .namesakes(call.caller(), requireNonNull(spec.name()), JobRoutes.LIVE, JobSpec.MOST_DEPENDENCIES + 1)
                .thenApply(found -> {
                    if (found.size() + spec.awaited().size() > JobSpec.MOST_DEPENDENCIES) {
                        throw new Refusal(
                                        Refusal.Code.OVER_LIMIT,
                                        "Too many jobs of that name are unfinished for one more singleton to wait for.",
                                        "Submit them as an array that runs one at a time.")
                                .exception();
                    }
                    return found.stream()
                            .map(id -> new DependencySpec("afterany", id))
                            .toList();
                });
    }

    /** It must exist already, so dependencies can form no circle. */
    private CompletableFuture<List<DependencySpec>> found(Call call, JobSpec spec, DependencySpec on) {
        return finder.withId(call, on.job(), finder::read).thenCompose(state -> {
            JobId id = JobId.parse(state.summary().id());
            boolean byIndex = spec.array() != null && state instanceof JobArray;
            String type = on.type().equals(DependencySpec.CORRESPONDING) && !byIndex ? "afterok" : on.type();
            return (id.index() == null ? completedFuture(state) : finder.read(id.number())).thenApply(keeper -> {
                JobOrArray job = (JobOrArray) keeper;
                job.watchers()
                        .requireRoom(
                                id.number(), job.owner().equals(call.caller().name()));
                return List.of(new DependencySpec(type, id.toString()));
            });
        });
    }

    private CompletableFuture<JobSpec> withMemberNumbers(String id, JobSpec spec) {
        return spec.array() == null || spec.origin() == null || spec.origin().system() != BatchSystem.SLURM
                ? completedFuture(spec.withFirstNumber(null))
                : workloads
                        .ids()
                        .forMembers(Long.parseLong(id), spec.array().indices().places())
                        .thenApply(spec::withFirstNumber);
    }

    private CompletableFuture<State> create(Call call, String id, JobSpec spec) {
        String owner = call.caller().name();
        Address address = addressOf(id, spec);
        return JobInputs.claim(parcels, owner, address, spec)
                .thenCompose(claimed -> entities.command(
                        address,
                        call.signed(new JobCommand.Submit(id, spec.numbered(id), new Payer(owner, spec.account())))));
    }

    private static Address addressOf(String id, JobSpec spec) {
        return spec.array() == null ? JobFinder.jobAt(id) : Address.array(id);
    }
}
