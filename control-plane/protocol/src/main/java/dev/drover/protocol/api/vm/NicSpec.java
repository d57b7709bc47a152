package dev.drover.protocol.api.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.network.Ipv4;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A network card.
 *
 * @param ip the address to lease; by default, any that is free
 * @param model {@code virtio}, {@code e1000}, {@code e1000e} or {@code rtl8139}. The default is {@code virtio}, and for
 *     Windows {@code e1000e}
 * @param mac by default it is made from the address. Only operators and a network's listed users may choose another
 * @param firewalls if there are any, nothing reaches the card unasked but what one of them allows
 */
@RecordBuilder
public record NicSpec(
        String network,
        @Nullable String ip,
        @Nullable String model,
        @Nullable String mac,
        @Nullable List<String> firewalls) {
    public static final List<String> MODELS = List.of("virtio", "e1000", "e1000e", "rtl8139");

    private static final int MOST_FIREWALLS = 8;

    public NicSpec checked() {
        Checks.require(network != null, "One of nics has no network.", "Name one from drover network list.");
        Checks.displayName("nics.network", network);
        Checks.oneOf("nics.model", model, MODELS.toArray(String[]::new));
        if (ip != null) {
            Ipv4.parse("nics.ip", ip);
        }
        Checks.range("The number of firewalls", firewallNames().size(), 0, MOST_FIREWALLS);
        Checks.texts("firewalls", firewalls);
        firewallNames().forEach(name -> Checks.displayName("firewalls", name));
        return mac == null
                ? this
                : NicSpecBuilder.builder(this).mac(checkedMac(mac)).build();
    }

    /** In small letters, with colons. */
    public static String checkedMac(String text) {
        String mac = text.toLowerCase(Locale.ROOT).replace('-', ':');
        Checks.require(
                mac.matches("[0-9a-f][02468ace](:[0-9a-f]{2}){5}") && !mac.matches("fe:.*|[0:]*"),
                "'" + Checks.shortened(text) + "' is not the MAC of a card.",
                "Write one like 52:54:00:12:34:56, whose first byte is even and is not fe.");
        return mac;
    }

    public List<String> firewallNames() {
        return requireNonNullElse(firewalls, List.of());
    }

    public NicSpec behind(List<String> names) {
        return NicSpecBuilder.builder(this)
                .firewalls(names.isEmpty() ? null : names)
                .build();
    }
}
