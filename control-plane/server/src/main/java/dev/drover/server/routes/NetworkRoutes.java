package dev.drover.server.routes;

import dev.drover.protocol.api.AddressView;
import dev.drover.protocol.api.Ipv4;
import dev.drover.protocol.api.NetworkSpec;
import dev.drover.protocol.api.NetworkView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.UserList;
import dev.drover.server.http.Call;
import dev.drover.server.http.Pages;
import dev.drover.server.network.Networks;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/networks}. It is the catalog that frees a deleted VM's addresses, so that must be fresh first. */
final class NetworkRoutes {
    private final Networks networks;
    private final Lists lists;

    NetworkRoutes(Networks networks, Lists lists) {
        this.networks = networks;
        this.lists = lists;
    }

    CompletableFuture<NetworkView> add(Call call) {
        return networks.add(
                call.body(NetworkSpec.class).checked(), call.caller().name());
    }

    CompletableFuture<Page<NetworkView>> list(Call call) {
        String after = call.after(Lists.SORT_KEY);
        int limit = call.limit();
        return lists.fresh(catalog -> networks.after(after, limit + 1))
                .thenApply(found -> Pages.of(found, limit, NetworkView::name));
    }

    CompletableFuture<NetworkView> show(Call call) {
        return lists.fresh(catalog -> networks.named(call.path("name")));
    }

    CompletableFuture<Page<AddressView>> addresses(Call call) {
        String after = call.after("[\\d.]+");
        long afterIp = after.isEmpty() ? -1 : Ipv4.parse("cursor", after);
        int limit = call.limit();
        return lists.fresh(catalog -> networks.addresses(call.path("name"), afterIp, limit + 1))
                .thenApply(found -> Pages.of(found, limit, AddressView::ip));
    }

    CompletableFuture<NetworkView> setUsers(Call call) {
        return networks.setUsers(
                call.path("name"),
                call.body(UserList.class).checked(),
                call.caller().name());
    }

    CompletableFuture<Void> delete(Call call) {
        return lists.fresh(
                catalog -> networks.delete(call.path("name"), call.caller().name()));
    }
}
