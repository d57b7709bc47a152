package dev.drover.protocol.agent;

import java.util.List;

/** A firewall's rules, as they were at one revision. */
public record Firewall(long id, String name, long revision, List<String> allow) {}
