package dev.drover.server.api.scheduler;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.read.Lists;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.SchedulerPause;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Holds back what must wait until the hosts have said what they ran while the database was behind. */
public record RestoreGuard(Lists lists, EntityRouter entities) {
    private static final int MOST_NAMED = 5;

    /** The scheduler is paused for as long as any is awaited, so the hosts are seldom read. */
    public CompletableFuture<Void> requireHostsHeard() {
        return entities.read(Address.SWITCH)
                .thenCompose(state -> ((SchedulerPause) state).paused()
                        ? lists.all(Filter.all(HostRoutes.KIND))
                        : completedFuture(List.<State>of()))
                .thenAccept(hosts -> {
                    List<String> awaited = hosts.stream()
                            .map(Host.class::cast)
                            .filter(Host::isAwaitedAfterRestore)
                            .map(Host::name)
                            .toList();
                    if (!awaited.isEmpty()) {
                        throw new Refusal(
                                        Refusal.Code.UNAVAILABLE,
                                        "The database was restored, and these hosts have yet to say what they have run since: "
                                                + awaited.stream()
                                                        .limit(MOST_NAMED)
                                                        .collect(Collectors.joining(", "))
                                                + (awaited.size() > MOST_NAMED
                                                        ? " and " + (awaited.size() - MOST_NAMED) + " more."
                                                        : "."),
                                        "Wait for their agents, or power them off and run drover host declare-off.")
                                .exception();
                    }
                });
    }
}
