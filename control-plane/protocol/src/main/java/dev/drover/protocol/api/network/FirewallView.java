package dev.drover.protocol.api.network;

import java.util.List;

/**
 * A firewall.
 *
 * @param vms how many are behind it
 * @param outdatedVms how many of those still have earlier rules, as while they migrate or their host is down
 */
public record FirewallView(String name, String owner, boolean shared, List<String> allow, long vms, long outdatedVms) {}
