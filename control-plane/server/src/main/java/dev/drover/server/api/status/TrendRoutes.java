package dev.drover.server.api.status;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.protocol.api.scheduler.TrendsView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.scheduler.SchedulerRoutes;
import dev.drover.server.metrics.Trends;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** {@code /v1/trends}. */
public final class TrendRoutes implements Resource {
    private final Trends trends;
    private final Supplier<CompletableFuture<TrendsView.QueueDepth>> depth;

    public TrendRoutes(Trends trends, SchedulerRoutes scheduler, Lists lists) {
        this.trends = trends;
        depth = () -> lists.fresh(Catalog::backlog)
                .thenCombine(
                        scheduler.count(),
                        (backlog, counted) -> new TrendsView.QueueDepth(
                                Instant.now(),
                                counted.view().waitingJobs() + backlog,
                                counted.view().waitingVms()));
        trends.measureWith(depth);
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.of("trends", "GET /v1/trends", Access.VIEWER)
                .summary("The last hour's queue depth and throughput")
                .gives(200, Body.json(TrendsView.class))
                .to(call -> depth.get().thenApply(trends::with)));
    }
}
