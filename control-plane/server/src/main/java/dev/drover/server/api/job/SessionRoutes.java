package dev.drover.server.api.job;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.SlotRequest;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.JobSignal;
import dev.drover.protocol.api.job.SessionInput;
import dev.drover.protocol.api.job.SessionSpec;
import dev.drover.protocol.api.job.SessionView;
import dev.drover.server.agentlink.LinkMessage;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Address;
import dev.drover.server.job.Job;
import dev.drover.server.runtime.EntityRouter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes signals, and the requests of sessions, to a running job's hosts. It keeps nothing, so any server can take the next. */
public final class SessionRoutes implements Resource {
    private static final Logger LOG = LoggerFactory.getLogger(SessionRoutes.class);
    private static final Duration PATIENCE = SlotRequest.LONGEST_WAIT.plusSeconds(5);

    private final JobRoutes jobs;
    private final EntityRouter entities;

    public SessionRoutes(JobRoutes jobs, EntityRouter entities) {
        this.jobs = jobs;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("signalJob", "POST /v1/jobs/{id}/signal", Access.USER)
                        .summary("Send a signal to a running job's processes")
                        .takes(Body.json(JobSignal.class))
                        .to(this::signal),
                Route.of("startSession", "POST /v1/jobs/{id}/sessions", Access.USER)
                        .summary("Start a command inside a running job's slot")
                        .takes(Body.json(SessionSpec.class))
                        .query(Parameter.JOB_HOST)
                        .to(this::start),
                Route.of("writeToSession", "POST /v1/jobs/{id}/sessions/{name}/input", Access.USER)
                        .summary("Give a session input, or its window's size")
                        .takes(Body.json(SessionInput.class))
                        .query(Parameter.JOB_HOST)
                        .gives(200, Body.json(SessionView.class))
                        .to(this::write),
                Route.of("waitForSession", "GET /v1/jobs/{id}/sessions/{name}/wait", Access.USER)
                        .summary("Wait up to 10 s for a session's output or its end")
                        .query(Parameter.JOB_HOST, Parameter.STDOUT_OFFSET, Parameter.STDERR_OFFSET)
                        .gives(200, Body.json(SessionView.class))
                        .to(this::read),
                Route.of("closeSession", "DELETE /v1/jobs/{id}/sessions/{name}", Access.USER)
                        .summary("End a session, hanging up on its command")
                        .query(Parameter.JOB_HOST)
                        .to(this::close));
    }

    CompletableFuture<Void> signal(Call call) {
        JobSignal signal = call.body(JobSignal.class);
        int number = signal.number();
        String whom = signal.whom();
        return placed(call)
                .thenCompose(job -> CompletableFuture.allOf(job.placements().stream()
                        .map(placement -> ask(
                                placement,
                                new SlotRequest.Signal(number, !placement.equals(job.current()), whom),
                                Refusal.Code.HOST_UNREACHABLE))
                        .toArray(CompletableFuture<?>[]::new)));
    }

    CompletableFuture<?> start(Call call) {
        SessionSpec spec = call.body(SessionSpec.class).checked();
        return placed(call).thenCompose(job -> {
            Placement placement = chosen(call, job);
            LOG.info("{} starts a command in job {} on {}", call.caller().name(), job.id(), placement.host());
            return ask(placement, new SlotRequest.Start(spec), Refusal.Code.UNAVAILABLE);
        });
    }

    CompletableFuture<?> write(Call call) {
        return pass(
                call,
                new SlotRequest.Write(name(call), call.body(SessionInput.class).checked()));
    }

    CompletableFuture<?> read(Call call) {
        return pass(
                call,
                new SlotRequest.Read(
                        name(call),
                        call.number(Parameter.STDOUT_OFFSET, 0, 0, Long.MAX_VALUE),
                        call.number(Parameter.STDERR_OFFSET, 0, 0, Long.MAX_VALUE)));
    }

    CompletableFuture<?> close(Call call) {
        return pass(call, new SlotRequest.Close(name(call)));
    }

    private static String name(Call call) {
        return SessionSpec.checkName(call.path("name"));
    }

    /** A session outlives its host's link, so a client is told to try again. */
    private CompletableFuture<?> pass(Call call, SlotRequest request) {
        return placed(call).thenCompose(job -> ask(chosen(call, job), request, Refusal.Code.UNAVAILABLE));
    }

    /** One that is still starting will do: its program may ask before the report of its start is here. */
    private CompletableFuture<Job> placed(Call call) {
        return jobs.own(call).thenApply(state -> {
            String id = state.summary().id();
            if (!(state instanceof Job job)) {
                throw Refusal.invalid(
                                "Job " + id + " is an array, which has no processes of its own.",
                                "Name a running member, as " + id + ".INDEX.")
                        .exception();
            } else if (job.current() == null) {
                throw new Refusal(
                                Refusal.Code.WRONG_STATE,
                                "Job " + id + " is not running: its state is " + job.state() + ".",
                                "See drover job show " + id + ".")
                        .exception();
            }
            return job;
        });
    }

    private static Placement chosen(Call call, Job job) {
        String host = call.text(Parameter.JOB_HOST);
        return job.placements().stream()
                .filter(placement -> host == null || placement.host().equals(host))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(
                                "Job " + job.id() + " has no slot on '" + Checks.shortened(String.valueOf(host)) + "'.",
                                "Its hosts are: "
                                        + Checks.shortened(job.placements().stream()
                                                .map(Placement::host)
                                                .collect(Collectors.joining(", ")))
                                        + ".")
                        .exception());
    }

    private CompletableFuture<@Nullable SessionView> ask(
            Placement placement, SlotRequest request, Refusal.Code ifSilent) {
        return entities.<LinkMessage.Fetched>ask(
                        Address.link(placement.host()),
                        replyTo -> new LinkMessage.AskSlot(placement.attempt(), request, replyTo),
                        PATIENCE)
                .thenApply(fetched -> {
                    if (!(fetched.answer() instanceof ToServer.SlotAnswer answer)) {
                        throw new Refusal(
                                        ifSilent,
                                        "The agent of host " + placement.host() + " is not answering.",
                                        "See drover host show " + placement.host() + ".")
                                .exception();
                    } else if (answer.refusal() != null) {
                        throw answer.refusal().exception();
                    }
                    return answer.session();
                });
    }
}
