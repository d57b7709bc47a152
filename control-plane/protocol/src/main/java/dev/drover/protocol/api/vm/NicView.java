package dev.drover.protocol.api.vm;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A VM's network card, with its lease. Unless it is a router's, it can send only from its own MAC and address.
 *
 * @param ip absent on an unmanaged network, where the guest may use any
 * @param dhcp like {@code nat}, {@code uplink} and {@code vlan}, it is that of its network
 */
@RecordBuilder
public record NicView(
        String network,
        String bridge,
        String model,
        String mac,
        @Nullable String ip,
        int prefixLength,
        @Nullable String gateway,
        List<String> dns,
        @Nullable Boolean router,
        @Nullable Boolean dhcp,
        @Nullable Boolean nat,
        @Nullable String uplink,
        @Nullable Integer vlan) {
    public NicView(
            String network,
            String bridge,
            String model,
            String mac,
            String ip,
            int prefixLength,
            @Nullable String gateway,
            List<String> dns) {
        this(network, bridge, model, mac, ip, prefixLength, gateway, dns, null, null, null, null, null);
    }

    public NicView asRouter(boolean on) {
        return NicViewBuilder.builder(this).router(on ? true : null).build();
    }

    /** Otherwise the site has made it. */
    public boolean isOnDroversBridge() {
        return nat != null || vlan != null;
    }
}
