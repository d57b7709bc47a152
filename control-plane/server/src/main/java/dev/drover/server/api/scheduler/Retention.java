package dev.drover.server.api.scheduler;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Database;
import dev.drover.persistence.Parcels;
import dev.drover.persistence.catalog.Pruning;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.Host;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.runtime.SerialTask;
import dev.drover.server.scheduler.SchedulingSettings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorSystem;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the setting for how long history is kept: each hour, and when it changes. Every server does, and none minds the others. */
public final class Retention {
    private static final Logger LOG = LoggerFactory.getLogger(Retention.class);
    private static final Duration PERIOD = Duration.ofHours(1);

    private final Database database;
    private final Supplier<CompletableFuture<List<Host>>> hosts;
    private final EntityRouter entities;
    private final SerialTask pruning = new SerialTask(
            this::prune,
            failure -> LOG.warn("Could not prune the history, and will try again: {}", failure.toString()));

    public Retention(
            Database database,
            Supplier<CompletableFuture<List<Host>>> hosts,
            EntityRouter entities,
            ActorSystem<?> system) {
        this.database = database;
        this.hosts = hosts;
        this.entities = entities;
        system.scheduler()
                .scheduleWithFixedDelay(Duration.ofMinutes(5), PERIOD, this::apply, system.executionContext());
    }

    /** Returns at once. */
    public void apply() {
        pruning.request();
    }

    private CompletableFuture<Void> prune() {
        return new Parcels(database)
                .prune()
                .thenCompose(pruned -> entities.read(Address.RULES))
                .thenApply(state -> requireNonNull(
                        ((SchedulingSettings) state).rules().settings().keepHistorySeconds()))
                .thenCompose(seconds -> seconds == 0
                        ? completedFuture(null)
                        : hosts.get()
                                .thenAccept(all -> all.forEach(host -> entities.send(
                                        new Mail(Address.link(host.name()), new LinkCommand.Retain(seconds)))))
                                .thenCompose(told -> Pruning.run(database, seconds)));
    }
}
