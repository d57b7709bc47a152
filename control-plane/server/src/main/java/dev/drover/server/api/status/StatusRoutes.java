package dev.drover.server.api.status;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.OpenApi;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.scheduler.SchedulerRoutes;
import dev.drover.server.entity.Command;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What says whether this server is of use, and what it serves. */
public final class StatusRoutes implements Resource {
    private final Lists lists;
    private final SchedulerRoutes scheduler;
    private final Supplier<List<Route>> all;

    public StatusRoutes(Lists lists, SchedulerRoutes scheduler, Supplier<List<Route>> all) {
        this.lists = lists;
        this.scheduler = scheduler;
        this.all = all;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("health", "GET /healthz", Access.ANYONE)
                        .summary("The process is alive")
                        .evenIfUnconfirmed()
                        .gives(200, Body.TEXT)
                        .to(this::health),
                Route.of("readiness", "GET /readyz", Access.ANYONE)
                        .summary("The database and the scheduler answer")
                        .gives(200, Body.TEXT)
                        .to(this::readiness),
                Route.of("openApi", "GET /v1/openapi.json", Access.VIEWER)
                        .summary("This document")
                        .evenIfUnconfirmed()
                        .gives(200, Body.ANY_JSON)
                        .to(this::openApi));
    }

    private CompletableFuture<String> health(Call call) {
        return completedFuture("ok\n");
    }

    private CompletableFuture<String> readiness(Call call) {
        return lists.fresh(catalog -> scheduler.after(new Command.Read())).thenApply(view -> "ready\n");
    }

    private CompletableFuture<JsonNode> openApi(Call call) {
        return completedFuture(OpenApi.document(all.get()));
    }
}
