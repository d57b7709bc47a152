package dev.drover.server.routes;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.MergePatch;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.QueueSpec;
import dev.drover.protocol.api.QueueView;
import dev.drover.protocol.api.QuotaSpec;
import dev.drover.protocol.api.QuotaView;
import dev.drover.protocol.api.SettingsSpec;
import dev.drover.protocol.api.UserSpec;
import dev.drover.server.cluster.Retention;
import dev.drover.server.dispatch.Rules;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.http.Call;
import dev.drover.server.http.Pages;
import dev.drover.server.http.Responses;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.Census;
import dev.drover.server.scheduler.Rulebook;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/queues}, {@code /v1/quotas} and {@code /v1/settings}. */
final class RuleRoutes {
    private final SchedulerRoutes scheduler;
    private final JobLists jobs;
    private final Retention retention;
    private final EntityRouter post;

    RuleRoutes(SchedulerRoutes scheduler, JobLists jobs, Retention retention, EntityRouter post) {
        this.jobs = jobs;
        this.scheduler = scheduler;
        this.retention = retention;
        this.post = post;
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
        return change(call.signed(new Rulebook.AlterQueue(
                        name, MergePatch.read(call.json().toArray()))))
                .thenCompose(rules -> census().thenApply(census -> view(rules.queue(name), census)));
    }

    private CompletableFuture<QueueView> putQueue(Call call, QueueSpec queue, boolean mustBeNew) {
        return change(call.signed(new Rulebook.PutQueue(queue, mustBeNew)))
                .thenCompose(rules -> census().thenApply(census -> view(queue, census)));
    }

    CompletableFuture<Page<QueueView>> listQueues(Call call) {
        String after = call.after(Lists.SORT_KEY);
        return rules().thenCombine(
                        census(),
                        (rules, census) -> rules.queues().tailMap(after, false).values().stream()
                                .map(queue -> view(queue, census)))
                .thenApply(views -> Pages.of(call, views, QueueView::name));
    }

    CompletableFuture<QueueView> showQueue(Call call) {
        String name = call.path("name");
        return rules().thenCombine(
                        census(),
                        (rules, census) -> view(
                                Optional.ofNullable(rules.queues().get(name))
                                        .orElseThrow(() -> Responses.notFound("queue", name, "See drover queue list.")),
                                census));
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
                    return change(call.signed(new Rulebook.RemoveQueue(queue.name())));
                }))
                .thenAccept(rules -> {});
    }

    CompletableFuture<Page<QuotaView>> listQuotas(Call call) {
        String after = call.after(".+");
        return scheduler
                .count()
                .thenApply(counted -> Pages.of(
                        call,
                        counted.census().users().stream()
                                .filter(quota -> quota.user().compareTo(after) > 0),
                        QuotaView::user));
    }

    CompletableFuture<QuotaSpec> showQuota(Call call) {
        String user = UserSpec.account(call.path("name"));
        return rules().thenApply(rules -> rules.quotas().getOrDefault(user, QuotaSpec.NONE));
    }

    CompletableFuture<QuotaSpec> setQuota(Call call) {
        String user = UserSpec.account(call.path("name"));
        return change(call.signed(
                        new Rulebook.PutQuota(user, call.body(QuotaSpec.class).checked())))
                .thenApply(rules -> rules.quota(user));
    }

    CompletableFuture<QuotaSpec> alterQuota(Call call) {
        String user = UserSpec.account(call.path("name"));
        return change(call.signed(new Rulebook.AlterQuota(
                        user, MergePatch.read(call.json().toArray()))))
                .thenApply(rules -> rules.quota(user));
    }

    CompletableFuture<SettingsSpec> showSettings() {
        return rules().thenApply(Rules::settings);
    }

    CompletableFuture<SettingsSpec> configure(Call call) {
        return change(call.signed(
                        new Rulebook.Configure(call.body(SettingsSpec.class).checked())))
                .thenApply(rules -> {
                    retention.apply();
                    return rules.settings();
                });
    }

    private CompletableFuture<Rules> rules() {
        return post.read(Address.RULES).thenApply(book -> ((Rulebook) book).rules());
    }

    /** The book would tell the scheduler by itself. Doing it here puts that ahead of whatever the caller asks next. */
    private CompletableFuture<Rules> change(Command command) {
        return post.command(Address.RULES, command).thenApply(book -> {
            Rules rules = ((Rulebook) book).rules();
            post.send(new Mail(Address.SCHEDULER, new SchedulerCommand.Ruled(rules)));
            return rules;
        });
    }

    private CompletableFuture<Optional<Census>> census() {
        return scheduler
                .count()
                .handle((counted, failure) -> Optional.ofNullable(counted).map(SchedulerMessage.Counted::census));
    }

    private static QueueView view(QueueSpec queue, Optional<Census> census) {
        return new QueueView(
                queue.name(),
                queue,
                census.map(all -> all.waiting().getOrDefault(queue.name(), 0)).orElse(null),
                census.map(all -> all.running().getOrDefault(queue.name(), 0)).orElse(null));
    }
}
