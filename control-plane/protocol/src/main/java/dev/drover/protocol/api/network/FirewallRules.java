package dev.drover.protocol.api.network;

import java.util.List;

/** All that a firewall is to allow from now on. */
public record FirewallRules(List<String> allow) {}
