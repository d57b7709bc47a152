package dev.drover.server.api.network;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.network.FirewallRules;
import dev.drover.protocol.api.network.FirewallSpec;
import dev.drover.protocol.api.network.FirewallView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Documents;
import dev.drover.server.api.read.Lists;
import dev.drover.server.inventory.Firewalls;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** {@code /v1/firewalls}. */
public final class FirewallRoutes implements Resource {
    private final Documents<FirewallView> firewalls;
    private final Supplier<CompletableFuture<?>> tellVms;

    public FirewallRoutes(Inventory inventory, Lists lists, Supplier<CompletableFuture<?>> tellVms) {
        firewalls = new Documents<>("firewall", Inventory.Tables::firewalls, Firewalls::view, inventory, lists);
        this.tellVms = tellVms;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addFirewall", "POST /v1/firewalls", Access.USER)
                        .summary("Add a firewall")
                        .takes(Body.json(FirewallSpec.class))
                        .gives(201, Body.json(FirewallView.class))
                        .to(call -> {
                            FirewallSpec spec = call.body(FirewallSpec.class).checked();
                            return firewalls.add(call, spec.name(), spec.shared(), Firewalls.content(spec));
                        }),
                Route.of("listFirewalls", "GET /v1/firewalls", Access.VIEWER)
                        .summary("List the caller's firewalls and the shared ones or, as an operator, all")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(FirewallView.class))
                        .to(firewalls::list),
                Route.of("showFirewall", "GET /v1/firewalls/{name}", Access.VIEWER)
                        .summary("Show the caller's firewall of that name, or else the shared one")
                        .query(Parameter.OWNER)
                        .gives(200, Body.json(FirewallView.class))
                        .to(firewalls::show),
                Route.of("alterFirewall", "POST /v1/firewalls/{name}/alter", Access.USER)
                        .summary("Replace a firewall's rules. Each VM behind it gets them as soon as it can")
                        .takes(Body.json(FirewallRules.class))
                        .query(Parameter.OWNER)
                        .gives(200, Body.json(FirewallView.class))
                        .to(this::set),
                Route.of("deleteFirewall", "DELETE /v1/firewalls/{name}", Access.USER)
                        .summary("Delete a firewall that no VM is behind")
                        .query(Parameter.OWNER)
                        .to(firewalls::delete));
    }

    private CompletableFuture<FirewallView> set(Call call) {
        List<String> allow = call.body(FirewallRules.class).allow();
        Checks.require(allow != null, "allow is missing.", "Give a list of rules, which may be empty.");
        return firewalls
                .revise(call, Firewalls.content(new FirewallSpec(call.path("name"), allow, false).checked()))
                .thenCompose(revised -> tellVms.get())
                .thenCompose(told -> firewalls.show(call));
    }
}
