package dev.drover.protocol.api.network;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What may reach the cards behind a firewall, beside the answers to what they send.
 *
 * @param allow each like {@code tcp:22,443}, {@code udp:60000-61000@10.0.0.0/8} or {@code icmp}
 * @param shared other users may put their cards behind it. Only an operator may share one
 */
public record FirewallSpec(String name, @Nullable List<String> allow, boolean shared) {
    private static final int MOST_RULES = 100;

    public FirewallSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the firewall one.");
        Checks.displayName("name", name);
        Checks.range("The number of rules", rules().size(), 0, MOST_RULES);
        Checks.texts("allow", allow);
        return new FirewallSpec(
                name,
                rules().stream()
                        .map(rule -> FirewallRule.parse(rule).toString())
                        .toList(),
                shared);
    }

    public List<String> rules() {
        return requireNonNullElse(allow, List.of());
    }
}
