package dev.drover.server.api.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Parcels;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Usage;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.JobView;
import dev.drover.protocol.api.scheduler.WhyView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.Logs;
import dev.drover.server.api.read.Reasons;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.api.read.Workloads;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobCommand;
import dev.drover.server.job.JobId;
import dev.drover.server.job.JobOrArray;
import dev.drover.server.job.MemberCommand;
import dev.drover.server.quota.Budgets;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.jspecify.annotations.Nullable;

/** {@code /v1/jobs}. An id may name a job, an array, or a member that has no actor yet. */
public final class JobRoutes implements Resource {
    static final String KIND = "job";
    static final List<String> LIVE = states(false);
    static final List<String> FINAL = states(true);

    private final Workloads workloads;
    private final Reasons reasons;
    private final JobFinder finder;
    private final JobSubmits submits;
    private final Reruns reruns;
    private final SiteRules rules;
    private final Lists lists;
    private final Logs logs;
    private final Telemetry telemetry;
    private final EntityRouter entities;

    public JobRoutes(
            Workloads workloads,
            Budgets budgets,
            SiteRules rules,
            Reasons reasons,
            Parcels parcels,
            Lists lists,
            Logs logs,
            Telemetry telemetry,
            EntityRouter entities) {
        finder = new JobFinder(workloads, entities);
        submits = new JobSubmits(
                workloads, finder, budgets, reasons, parcels, entities, rules, new Singletons(workloads.ids()));
        reruns = new Reruns(finder, rules, parcels, lists, entities);
        this.rules = rules;
        this.telemetry = telemetry;
        this.workloads = workloads;
        this.reasons = reasons;
        this.lists = lists;
        this.logs = logs;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("submitJob", "POST /v1/jobs", Access.USER)
                        .summary("Submit a job or an array")
                        .takes(Body.json(JobSpec.class))
                        .withIdempotencyKey()
                        .gives(201, Body.json(JobView.class))
                        .to(this::submit),
                Route.of("showJob", "GET /v1/jobs/{id}", Access.VIEWER)
                        .summary("Show a job, by id or unique name")
                        .gives(200, Body.json(JobView.class))
                        .to(this::show),
                Route.of("waitForJob", "GET /v1/jobs/{id}/wait", Access.VIEWER)
                        .summary("Wait until a job has ended, or is in one of the states")
                        .query(Parameter.STATE, Parameter.TIMEOUT)
                        .gives(200, Body.json(JobView.class))
                        .to(this::await),
                Route.of("jobEvents", "GET /v1/jobs/{id}/events", Access.VIEWER)
                        .summary("A job's history")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(this::events),
                Route.of("jobLogs", "GET /v1/jobs/{id}/logs", Access.VIEWER)
                        .summary("A job's output")
                        .query(Parameter.FOLLOW, Parameter.STDERR, Parameter.OFFSET)
                        .gives(200, Body.TEXT)
                        .to(this::logs),
                Route.of("whyJob", "GET /v1/jobs/{id}/why", Access.USER)
                        .summary("Why a job waits")
                        .gives(200, Body.json(WhyView.class))
                        .to(this::why),
                Route.of("cancelJob", "POST /v1/jobs/{id}/cancel", Access.USER)
                        .summary("Cancel a job")
                        .gives(200, Body.json(JobView.class))
                        .to(call -> act(call, new JobCommand.Cancel())),
                Route.of("holdJob", "POST /v1/jobs/{id}/hold", Access.USER)
                        .summary("Keep a queued job from starting")
                        .gives(200, Body.json(JobView.class))
                        .to(call -> act(call, new JobCommand.Hold())),
                Route.of("releaseJob", "POST /v1/jobs/{id}/release", Access.USER)
                        .summary("Put a held job in the queue")
                        .gives(200, Body.json(JobView.class))
                        .to(call -> act(call, new JobCommand.Release())),
                Route.of("alterJob", "POST /v1/jobs/{id}/alter", Access.USER)
                        .summary(
                                "Change a job that has not started, the members of an array that have not, or a running job's walltime")
                        .takes(Body.json(JobChange.class))
                        .gives(200, Body.json(JobView.class))
                        .to(this::alter),
                Route.of("requeueJob", "POST /v1/jobs/{id}/requeue", Access.USER)
                        .summary("Stop a rerunnable job and queue it again, or run again what has failed")
                        .query(Parameter.FAILED)
                        .gives(200, Body.json(JobView.class))
                        .to(call -> call.flag(Parameter.FAILED, false)
                                ? own(call)
                                        .thenCompose(job -> reruns.of(call, (JobOrArray) job))
                                        .thenApply(job -> view(job, null))
                                : act(call, new JobCommand.Requeue())),
                Route.of("suspendJob", "POST /v1/jobs/{id}/suspend", Access.OPERATOR)
                        .summary("Freeze a running job, which keeps its slot")
                        .gives(200, Body.json(JobView.class))
                        .to(call -> act(call, new JobCommand.Suspend(true))),
                Route.of("resumeJob", "POST /v1/jobs/{id}/resume", Access.OPERATOR)
                        .summary("Let a job that an operator suspended go on")
                        .gives(200, Body.json(JobView.class))
                        .to(call -> act(call, new JobCommand.Suspend(false))));
    }

    private static List<String> states(boolean ended) {
        return Arrays.stream(JobState.values())
                .filter(state -> state.isFinal() == ended)
                .map(Object::toString)
                .toList();
    }

    CompletableFuture<JobView> submit(Call call) {
        return submits.submit(call)
                .thenCompose(job -> reasons.whyWaiting(
                                null,
                                PlacementRequest.ofJob(((JobOrArray) job).spec(), ((JobOrArray) job).payer()),
                                SchedulerMessage.Depth.IF_HOPELESS)
                        .thenApply(why -> view(job, why)));
    }

    CompletableFuture<JobView> alter(Call call) {
        JobChange change = call.body(JobChange.class);
        return own(call)
                .thenCompose(job -> rules.admission(Privacy.owner(job), call.caller()))
                .thenCompose(admission -> act(call, new JobCommand.Alter(change, admission)));
    }

    CompletableFuture<State> find(Call call, String reference) {
        return finder.withId(call, reference, finder::read);
    }

    private CompletableFuture<State> find(Call call) {
        return find(call, call.path("id"));
    }

    CompletableFuture<JobView> show(Call call) {
        return find(call).thenCompose(this::explained);
    }

    CompletableFuture<JobView> await(Call call) {
        List<String> states = Stream.concat(FINAL.stream(), call.states(JobState.values()).stream())
                .toList();
        return finder.withId(
                        call,
                        call.path("id"),
                        id -> workloads.await(call, KIND, id, () -> finder.read(id), Workloads.inAnyOf(states)))
                .thenCompose(this::explained);
    }

    CompletableFuture<Page<EventView>> events(Call call) {
        return find(call)
                .thenCompose(state -> lists.history(call, state.summary())
                        .thenApply(events -> Privacy.history(call.caller(), state, events)));
    }

    CompletableFuture<WhyView> why(Call call) {
        return own(call)
                .thenCompose(state -> explained(state)
                        .thenCompose(job -> reasons.why(
                                state,
                                job.reason(),
                                firstInLine(state),
                                waitingShape(state).orElse(null))));
    }

    CompletableFuture<HttpResponse> logs(Call call) {
        return withOwnId(call, id -> logs.stream(call, KIND, id, () -> finder.read(id), JobRoutes::output));
    }

    private static Logs.Output output(State state) {
        if (!(state instanceof Job job)) {
            String id = state.summary().id();
            throw Refusal.invalid(
                            "Job " + id + " is an array, and each member has its own output.",
                            "Name one, as " + id + ".INDEX.")
                    .exception();
        }
        // Between attempts it is the last one's.
        boolean awaitsStart = job.current() != null && job.startedAt() == null;
        return new Logs.Output(awaitsStart ? null : job.placement(), job.state().isFinal());
    }

    CompletableFuture<JobView> act(Call call, JobCommand action) {
        return withOwnId(
                        call,
                        id -> entities.command(JobFinder.jobAt(id), call.signed(action))
                                .thenCompose(state -> state instanceof Absent
                                        ? actOnArray(call, id, action)
                                        : completedFuture(state)))
                .thenApply(state -> view(state, null));
    }

    private CompletableFuture<State> actOnArray(Call call, String id, JobCommand action) {
        JobId parts = JobId.parse(id);
        Address array = Address.array(parts.number());
        Integer index = parts.index();
        if (index == null) {
            return entities.command(array, call.signed(action)).thenCompose(state -> finder.within(state, parts));
        }
        MemberCommand forMember = action instanceof JobCommand.Cancel
                ? new MemberCommand.CancelMember(index)
                : action instanceof JobCommand.Hold || action instanceof JobCommand.Release
                        ? new MemberCommand.HoldMember(index, action instanceof JobCommand.Hold)
                        : null;
        if (forMember != null) {
            // If it got an actor in the meantime, its array passes this on.
            return entities.command(array, call.signed(forMember)).thenCompose(state -> finder.within(state, parts));
        }
        return finder.read(id).thenApply(member -> {
            throw new Refusal(
                            Refusal.Code.WRONG_STATE,
                            "Job " + id + " is a member of an array, and has not been placed.",
                            "Until then it can only be held, released or cancelled.")
                    .exception();
        });
    }

    /** The job or array in the path, if it is the caller's or the caller is an operator. */
    CompletableFuture<State> own(Call call) {
        return find(call).thenApply(state -> Privacy.own(call.caller(), state));
    }

    private <T> CompletableFuture<T> withOwnId(Call call, Function<String, CompletableFuture<T>> request) {
        return finder.withId(
                call,
                call.path("id"),
                id -> Workloads.owned(call, completedFuture(id), finder::read).thenCompose(request));
    }

    private CompletableFuture<JobView> explained(State state) {
        if (state instanceof Job job && job.current() != null) {
            Grant grant = job.current().grant();
            return telemetry.of(grant.host(), grant.claim()).thenApply(heard -> {
                LoadSample.SlotUse use = heard.lastHeard().use(grant.claim());
                return job.view(
                        Summary.reason(
                                Telemetry.warning(heard, grant.host(), job.startedAt() != null),
                                heard.silent() ? job.awaitedOfSilentHost() : null),
                        use == null ? null : new Usage(use.cpuSeconds(), use.maxMemoryBytes()));
            });
        }
        return reasons.whyWaiting(firstInLine(state), waitingShape(state).orElse(null), SchedulerMessage.Depth.BRIEF)
                .thenApply(why -> view(state, why));
    }

    private static Workload firstInLine(State state) {
        Workload own = Workload.job(state.summary().id());
        return state instanceof JobArray array ? array.firstWaiting().orElse(own) : own;
    }

    static Optional<PlacementRequest> waitingShape(State state) {
        if (state instanceof JobArray array) {
            return array.firstWaiting().map(member -> PlacementRequest.ofJob(array.spec(), array.payer()));
        }
        return Optional.of((Job) state).filter(Job::isWaiting).map(Job::shape);
    }

    static JobView view(State state, @Nullable String whyWaiting) {
        return state instanceof JobArray array ? array.view(whyWaiting) : ((Job) state).view(whyWaiting, null);
    }
}
