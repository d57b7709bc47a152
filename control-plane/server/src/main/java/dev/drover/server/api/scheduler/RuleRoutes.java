package dev.drover.server.api.scheduler;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.job.QueueView;
import dev.drover.protocol.api.request.MergePatch;
import dev.drover.protocol.api.scheduler.QuotaSpec;
import dev.drover.protocol.api.scheduler.QuotaView;
import dev.drover.protocol.api.scheduler.SettingsSpec;
import dev.drover.protocol.api.user.UserSpec;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.job.JobLists;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.scheduler.QueueTotals;
import dev.drover.server.scheduler.SchedulingSettings;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/queues}, {@code /v1/quotas} and {@code /v1/settings}. */
public final class RuleRoutes implements Resource {
    private final SchedulerRoutes scheduler;
    private final JobLists jobs;
    private final Retention retention;
    private final SiteRules site;

    public RuleRoutes(SchedulerRoutes scheduler, JobLists jobs, Retention retention, SiteRules site) {
        this.jobs = jobs;
        this.scheduler = scheduler;
        this.retention = retention;
        this.site = site;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addQueue", "POST /v1/queues", Access.OPERATOR)
                        .summary("Add a queue")
                        .takes(Body.json(QueueSpec.class))
                        .gives(201, Body.json(QueueView.class))
                        .to(this::addQueue),
                Route.of("listQueues", "GET /v1/queues", Access.VIEWER)
                        .summary("List queues")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(QueueView.class))
                        .to(this::listQueues),
                Route.of("showQueue", "GET /v1/queues/{name}", Access.VIEWER)
                        .summary("Show a queue")
                        .gives(200, Body.json(QueueView.class))
                        .to(this::showQueue),
                Route.of("setQueue", "PUT /v1/queues/{name}", Access.OPERATOR)
                        .summary("Add or replace a queue")
                        .takes(Body.json(QueueSpec.class))
                        .gives(200, Body.json(QueueView.class))
                        .to(this::setQueue),
                Route.of("alterQueue", "POST /v1/queues/{name}/alter", Access.OPERATOR)
                        .summary("Change the fields of a queue that a JSON merge patch names; null takes one away")
                        .takes(Body.ANY_JSON)
                        .gives(200, Body.json(QueueView.class))
                        .to(this::alterQueue),
                Route.of("deleteQueue", "DELETE /v1/queues/{name}", Access.OPERATOR)
                        .summary("Delete a queue that has no jobs")
                        .to(this::deleteQueue),
                Route.of("listQuotas", "GET /v1/quotas", Access.VIEWER)
                        .summary("List users' quotas and shares, with what they have")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(QuotaView.class))
                        .to(this::listQuotas),
                Route.of("showQuota", "GET /v1/quotas/{name}", Access.VIEWER)
                        .summary("Show what has been set for one user, or as the default")
                        .gives(200, Body.json(QuotaSpec.class))
                        .to(this::showQuota),
                Route.of("setQuota", "PUT /v1/quotas/{name}", Access.OPERATOR)
                        .summary("Replace a user's quota, or the one named default")
                        .takes(Body.json(QuotaSpec.class))
                        .gives(200, Body.json(QuotaSpec.class))
                        .to(this::setQuota),
                Route.of("alterQuota", "POST /v1/quotas/{name}/alter", Access.OPERATOR)
                        .summary("Change the fields of a quota that a JSON merge patch names; null takes one away")
                        .takes(Body.ANY_JSON)
                        .gives(200, Body.json(QuotaSpec.class))
                        .to(this::alterQuota),
                Route.of("showSettings", "GET /v1/settings", Access.VIEWER)
                        .summary("Show the cluster's settings")
                        .gives(200, Body.json(SettingsSpec.class))
                        .to(call -> showSettings()),
                Route.of("changeSettings", "POST /v1/settings", Access.OPERATOR)
                        .summary("Change some of the cluster's settings")
                        .takes(Body.json(SettingsSpec.class))
                        .gives(200, Body.json(SettingsSpec.class))
                        .to(this::configure));
    }

    CompletableFuture<QueueView> addQueue(Call call) {
        return putQueue(call, call.body(QueueSpec.class).checked(), true);
    }

    CompletableFuture<QueueView> setQueue(Call call) {
        QueueSpec queue = call.body(QueueSpec.class).checked();
        if (!queue.name().equals(call.path("name"))) {
            throw Refusal.invalid("name differs from the one in the URL.", "A queue cannot be renamed.")
                    .exception();
        }
        return putQueue(call, queue, false);
    }

    CompletableFuture<QueueView> alterQueue(Call call) {
        String name = call.path("name");
        MergePatch patch = MergePatch.read(call.json().toArray());
        List<String> users = patch.applyTo(QueueSpec.DEFAULT, QueueSpec.class).users();
        Checks.texts("users", users);
        return site.requireKnown(users)
                .thenCompose(known -> site.change(call.signed(new SchedulingSettings.AlterQueue(name, patch))))
                .thenCompose(rules -> totals().thenApply(totals -> view(rules.queue(name), totals)));
    }

    private CompletableFuture<QueueView> putQueue(Call call, QueueSpec queue, boolean mustBeNew) {
        return site.requireKnown(queue.users())
                .thenCompose(known -> site.change(call.signed(new SchedulingSettings.PutQueue(queue, mustBeNew))))
                .thenCompose(rules -> totals().thenApply(totals -> view(queue, totals)));
    }

    CompletableFuture<Page<QueueView>> listQueues(Call call) {
        String after = call.after(Lists.SORT_KEY);
        return site.read()
                .thenCombine(
                        totals(),
                        (rules, totals) -> rules.queues().tailMap(after, false).values().stream()
                                .map(queue -> view(queue, totals)))
                .thenApply(views -> Pages.of(call, views, QueueView::name));
    }

    CompletableFuture<QueueView> showQueue(Call call) {
        String name = call.path("name");
        return site.read()
                .thenCombine(
                        totals(),
                        (rules, totals) -> view(
                                Optional.ofNullable(rules.queues().get(name))
                                        .orElseThrow(() -> Responses.notFound("queue", name, "See drover queue list.")),
                                totals));
    }

    CompletableFuture<Void> deleteQueue(Call call) {
        return showQueue(call)
                .thenCompose(queue -> jobs.anyLiveIn(queue.name()).thenCompose(inUse -> {
                    if (inUse) {
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "The queue " + queue.name() + " still has jobs.",
                                        "Give it no users, and let those end or move them with drover job alter.")
                                .exception();
                    }
                    return site.change(call.signed(new SchedulingSettings.RemoveQueue(queue.name())));
                }))
                .thenAccept(rules -> {});
    }

    CompletableFuture<Page<QuotaView>> listQuotas(Call call) {
        String after = call.after(".+");
        return scheduler
                .count()
                .thenApply(counted -> Pages.of(
                        call,
                        counted.totals().users().stream()
                                .filter(quota -> quota.user().compareTo(after) > 0),
                        QuotaView::user));
    }

    CompletableFuture<QuotaSpec> showQuota(Call call) {
        String user = UserSpec.account(call.path("name"));
        return site.read().thenApply(rules -> rules.quotas().getOrDefault(user, QuotaSpec.NONE));
    }

    CompletableFuture<QuotaSpec> setQuota(Call call) {
        String user = UserSpec.account(call.path("name"));
        return site.change(call.signed(new SchedulingSettings.PutQuota(
                        user, call.body(QuotaSpec.class).checked())))
                .thenApply(rules -> rules.quota(user));
    }

    CompletableFuture<QuotaSpec> alterQuota(Call call) {
        String user = UserSpec.account(call.path("name"));
        return site.change(call.signed(new SchedulingSettings.AlterQuota(
                        user, MergePatch.read(call.json().toArray()))))
                .thenApply(rules -> rules.quota(user));
    }

    CompletableFuture<SettingsSpec> showSettings() {
        return site.read().thenApply(SchedulingRules::settings);
    }

    CompletableFuture<SettingsSpec> configure(Call call) {
        return site.change(call.signed(new SchedulingSettings.Configure(
                        call.body(SettingsSpec.class).checked())))
                .thenApply(rules -> {
                    retention.apply();
                    return rules.settings();
                });
    }

    private CompletableFuture<Optional<QueueTotals>> totals() {
        return scheduler
                .count()
                .handle((counted, failure) -> Optional.ofNullable(counted).map(SchedulerMessage.Counted::totals));
    }

    private static QueueView view(QueueSpec queue, Optional<QueueTotals> totals) {
        return new QueueView(
                queue.name(),
                queue,
                totals.map(all -> all.waiting().getOrDefault(queue.name(), 0)).orElse(null),
                totals.map(all -> all.running().getOrDefault(queue.name(), 0)).orElse(null));
    }
}
