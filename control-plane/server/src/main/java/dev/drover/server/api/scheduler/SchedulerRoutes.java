package dev.drover.server.api.scheduler;

import dev.drover.protocol.Workload;
import dev.drover.protocol.api.scheduler.SchedulerView;
import dev.drover.protocol.api.scheduler.UnplaceableView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.job.JobId;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.SchedulerPause;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/scheduler}. */
public final class SchedulerRoutes implements Resource {
    static final Duration PATIENCE = Duration.ofSeconds(5);

    private static final int MOST_UNPLACEABLE = 20;

    private final EntityRouter entities;

    private final RestoreGuard restore;

    public SchedulerRoutes(EntityRouter entities, RestoreGuard restore) {
        this.restore = restore;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("showScheduler", "GET /v1/scheduler", Access.VIEWER)
                        .summary("Show the scheduler")
                        .gives(200, Body.json(SchedulerView.class))
                        .to(call -> after(new Command.Read())),
                Route.of("unplaceable", "GET /v1/scheduler/unplaceable", Access.VIEWER)
                        .summary("Name up to 20 jobs and VMs that can never start as the cluster stands")
                        .gives(200, Body.json(UnplaceableView.class))
                        .to(call -> unplaceable()),
                Route.of("pauseScheduler", "POST /v1/scheduler/pause", Access.OPERATOR)
                        .summary("Place nothing more until it is resumed")
                        .gives(200, Body.json(SchedulerView.class))
                        .to(call -> after(call.signed(new SchedulerPause.Set(true)))),
                Route.of("resumeScheduler", "POST /v1/scheduler/resume", Access.OPERATOR)
                        .summary("Place work again")
                        .gives(200, Body.json(SchedulerView.class))
                        .to(this::resume));
    }

    /** The scheduler is told whether it is paused ahead of the question, so its answer shows that this is in force. */
    public CompletableFuture<SchedulerView> after(Command command) {
        return entities.command(Address.SWITCH, command)
                .thenCompose(state -> {
                    entities.send(new Mail(Address.SCHEDULER, ((SchedulerPause) state).position()));
                    return count();
                })
                .thenApply(SchedulerMessage.Counted::view);
    }

    public CompletableFuture<SchedulerPause> position() {
        return entities.read(Address.SWITCH).thenApply(SchedulerPause.class::cast);
    }

    public CompletableFuture<SchedulerMessage.Counted> count() {
        return entities.ask(Address.SCHEDULER, SchedulerMessage.Count::new, PATIENCE);
    }

    /** An array stands for its members. */
    private CompletableFuture<UnplaceableView> unplaceable() {
        return entities.<SchedulerMessage.Unplaceable>ask(
                        Address.SCHEDULER, SchedulerMessage.FindUnplaceable::new, PATIENCE)
                .thenApply(found -> new UnplaceableView(found.work().stream()
                        .map(work ->
                                new Workload(work.kind(), JobId.parse(work.id()).number()))
                        .distinct()
                        .sorted(Comparator.comparingLong(work -> Long.parseLong(work.id())))
                        .limit(MOST_UNPLACEABLE)
                        .toList()));
    }

    private CompletableFuture<SchedulerView> resume(Call call) {
        return restore.requireHostsHeard().thenCompose(heard -> after(call.signed(new SchedulerPause.Set(false))));
    }
}
