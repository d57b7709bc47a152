package dev.drover.server.routes;

import dev.drover.protocol.api.SchedulerView;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.Switch;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/scheduler}. */
final class SchedulerRoutes {
    static final Duration PATIENCE = Duration.ofSeconds(5);

    private final EntityRouter post;

    SchedulerRoutes(EntityRouter post) {
        this.post = post;
    }

    /** The scheduler is told the switch's position ahead of the question, so its answer shows that it is in force. */
    CompletableFuture<SchedulerView> after(Command command) {
        return post.command(Address.SWITCH, command)
                .thenCompose(state -> {
                    post.send(new Mail(Address.SCHEDULER, ((Switch) state).position()));
                    return count();
                })
                .thenApply(SchedulerMessage.Counted::view);
    }

    CompletableFuture<Switch> position() {
        return post.read(Address.SWITCH).thenApply(Switch.class::cast);
    }

    CompletableFuture<SchedulerMessage.Counted> count() {
        return post.ask(Address.SCHEDULER, SchedulerMessage.Count::new, PATIENCE);
    }
}
