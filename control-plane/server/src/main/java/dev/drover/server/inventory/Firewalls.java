package dev.drover.server.inventory;

import dev.drover.persistence.DocumentTable;
import dev.drover.persistence.Inventory;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.Firewall;
import dev.drover.protocol.api.network.FirewallRules;
import dev.drover.protocol.api.network.FirewallSpec;
import dev.drover.protocol.api.network.FirewallView;

/** How a firewall is stored. */
public final class Firewalls {
    private Firewalls() {}

    public static String content(FirewallSpec checked) {
        return Json.write(new FirewallRules(checked.rules()));
    }

    public static Firewall rules(DocumentTable.Stored stored) {
        return new Firewall(
                stored.id(),
                stored.name(),
                stored.revision(),
                Json.read(stored.content(), FirewallRules.class).allow());
    }

    public static FirewallView view(Inventory.Tables tables, DocumentTable.Stored stored) {
        return new FirewallView(
                stored.name(),
                stored.owner(),
                stored.shared(),
                rules(stored).allow(),
                tables.vms().behindFirewall(stored.id(), Long.MAX_VALUE),
                tables.vms().behindFirewall(stored.id(), stored.revision()));
    }
}
