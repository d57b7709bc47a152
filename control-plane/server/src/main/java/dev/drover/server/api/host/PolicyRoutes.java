package dev.drover.server.api.host;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.PolicySpec;
import dev.drover.protocol.api.host.PolicyView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.host.Host;
import dev.drover.server.policy.PolicyReader;
import dev.drover.server.policy.assignment.Policies;
import dev.drover.server.policy.assignment.Targets;
import dev.drover.server.runtime.EntityRouter;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** {@code /v1/policies}. */
public final class PolicyRoutes implements Resource {
    private static final int HOSTS_AT_ONCE = 500;

    private final Lists lists;
    private final EntityRouter entities;

    /** Checking a policy compiles its patterns, which can take seconds, so it stays off the actors' threads. */
    private final Executor reader = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new ArrayBlockingQueue<>(100), task -> new Thread(task, "policies"));

    public PolicyRoutes(Lists lists, EntityRouter entities) {
        this.lists = lists;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("listPolicies", "GET /v1/policies", Access.VIEWER)
                        .summary("List the owners' policies")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(PolicyView.class))
                        .to(this::list),
                Route.of("showPolicy", "GET /v1/policies/{target}", Access.VIEWER)
                        .summary("Show the policy for default, host:NAME, label:KEY or label:KEY=VALUE")
                        .gives(200, Body.json(PolicyView.class))
                        .to(this::show),
                Route.of("setPolicy", "PUT /v1/policies/{target}", Access.OPERATOR)
                        .summary("Set or replace a policy")
                        .takes(Body.json(PolicySpec.class))
                        .gives(200, Body.json(PolicyView.class))
                        .to(this::put),
                Route.of("deletePolicy", "DELETE /v1/policies/{target}", Access.OPERATOR)
                        .summary("Delete a policy")
                        .to(this::delete));
    }

    CompletableFuture<Page<PolicyView>> list(Call call) {
        String after = call.after("[A-Za-z0-9._:=-]+");
        int limit = call.limit();
        return policies(new Command.Read())
                .thenApply(policies -> Pages.of(
                        policies.views().values().stream()
                                .filter(view -> view.target().compareTo(after) > 0)
                                .toList(),
                        limit,
                        PolicyView::target));
    }

    CompletableFuture<PolicyView> show(Call call) {
        String target = Targets.checked(call.path("target"));
        return policies(new Command.Read()).thenApply(policies -> view(policies, target));
    }

    CompletableFuture<PolicyView> put(Call call) {
        String target = Targets.checked(call.path("target"));
        PolicySpec spec = call.body(PolicySpec.class);
        return CompletableFuture.supplyAsync(() -> PolicyReader.read(spec), reader)
                .thenCompose(policy -> policies(call.signed(new Policies.Put(
                        target, PolicyReader.preset(spec), policy, call.caller().name()))))
                .thenCompose(policies -> announce(policies, "").thenApply(done -> view(policies, target)));
    }

    CompletableFuture<Void> delete(Call call) {
        return show(call)
                .thenCompose(view -> policies(call.signed(new Policies.Remove(view.target()))))
                .thenCompose(policies -> announce(policies, ""));
    }

    /** The scheduler would have each host told within seconds; telling them means that it is in force by the answer. */
    private CompletableFuture<Void> announce(Policies policies, String after) {
        return lists.fresh(catalog -> catalog.list(Filter.all(HostRoutes.KIND), after, HOSTS_AT_ONCE))
                .thenCompose(slice -> CompletableFuture.allOf(Lists.states(slice.entries()).stream()
                                .map(Host.class::cast)
                                .map(host -> entities.command(
                                        Address.host(host.name()),
                                        policies.adoption(
                                                host.name(), host.ownership().labels())))
                                .toArray(CompletableFuture<?>[]::new))
                        .thenCompose(done ->
                                slice.more() ? announce(policies, slice.last().sortKey()) : completedFuture(null)));
    }

    private CompletableFuture<Policies> policies(Command command) {
        return entities.command(Address.POLICIES, command).thenApply(Policies.class::cast);
    }

    private static PolicyView view(Policies policies, String target) {
        return Optional.ofNullable(policies.views().get(target))
                .orElseThrow(() -> Responses.notFound("policy for", target, "See drover policy list."));
    }
}
