package dev.drover.server.api.network;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.network.AddressView;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.network.NetworkSpec;
import dev.drover.protocol.api.network.NetworkView;
import dev.drover.protocol.api.user.UserList;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.network.Networks;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/networks}. It is the catalog that frees a deleted VM's addresses, so that must be fresh first. */
public final class NetworkRoutes implements Resource {
    private final Networks networks;
    private final Lists lists;
    private final SiteRules rules;

    public NetworkRoutes(Networks networks, Lists lists, SiteRules rules) {
        this.rules = rules;
        this.networks = networks;
        this.lists = lists;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addNetwork", "POST /v1/networks", Access.OPERATOR)
                        .summary("Add a network")
                        .takes(Body.json(NetworkSpec.class))
                        .gives(201, Body.json(NetworkView.class))
                        .to(this::add),
                Route.of("listNetworks", "GET /v1/networks", Access.VIEWER)
                        .summary("List networks")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(NetworkView.class))
                        .to(this::list),
                Route.of("showNetwork", "GET /v1/networks/{name}", Access.VIEWER)
                        .summary("Show a network")
                        .gives(200, Body.json(NetworkView.class))
                        .to(this::show),
                Route.of("listAddresses", "GET /v1/networks/{name}/addresses", Access.VIEWER)
                        .summary("List a network's leased addresses")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(AddressView.class))
                        .to(this::addresses),
                Route.of("setNetworkUsers", "POST /v1/networks/{name}/set-users", Access.OPERATOR)
                        .summary("Say who may put a VM on a network")
                        .takes(Body.json(UserList.class))
                        .gives(200, Body.json(NetworkView.class))
                        .to(this::setUsers),
                Route.of("deleteNetwork", "DELETE /v1/networks/{name}", Access.OPERATOR)
                        .summary("Delete a network that no VM is on")
                        .to(this::delete));
    }

    CompletableFuture<NetworkView> add(Call call) {
        NetworkSpec spec = call.body(NetworkSpec.class).checked();
        return rules.requireKnown(spec.users())
                .thenCompose(known -> networks.add(spec, call.caller().name()));
    }

    CompletableFuture<Page<NetworkView>> list(Call call) {
        String after = call.after("\\P{C}+");
        int limit = call.limit();
        return lists.fresh(catalog -> networks.after(after, limit + 1))
                .thenApply(found -> Pages.of(found, limit, NetworkView::name));
    }

    CompletableFuture<NetworkView> show(Call call) {
        return lists.fresh(catalog -> networks.named(call.path("name")));
    }

    CompletableFuture<Page<AddressView>> addresses(Call call) {
        String after = call.after("[\\da-f.:]+");
        long afterIp = after.contains(".") ? Ipv4.parse("cursor", after) : -1;
        int limit = call.limit();
        return lists.fresh(catalog -> networks.addresses(call.path("name"), afterIp, after, limit + 1))
                .thenApply(found -> Pages.of(found, limit, address -> requireNonNullElse(address.ip(), address.mac())));
    }

    CompletableFuture<NetworkView> setUsers(Call call) {
        UserList list = call.body(UserList.class).checked();
        return rules.requireKnown(list.users())
                .thenCompose(known ->
                        networks.setUsers(call.path("name"), list, call.caller().name()));
    }

    CompletableFuture<Void> delete(Call call) {
        return lists.fresh(
                catalog -> networks.delete(call.path("name"), call.caller().name()));
    }
}
