package dev.drover.protocol.api.vm;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A VM's network card, with its lease. Unless it is a router's, it can send only from its own MAC and address. */
public record NicView(
        String network,
        String bridge,
        String model,
        String mac,
        String ip,
        int prefixLength,
        @Nullable String gateway,
        List<String> dns,
        @Nullable Boolean router) {
    public NicView(
            String network,
            String bridge,
            String model,
            String mac,
            String ip,
            int prefixLength,
            @Nullable String gateway,
            List<String> dns) {
        this(network, bridge, model, mac, ip, prefixLength, gateway, dns, null);
    }

    public NicView asRouter(boolean on) {
        return new NicView(network, bridge, model, mac, ip, prefixLength, gateway, dns, on ? true : null);
    }
}
