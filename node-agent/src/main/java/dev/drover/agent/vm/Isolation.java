package dev.drover.agent.vm;

import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.host.Cgroups;

/** What keeps this host's guests from each other, and from its jobs. */
public record Isolation(GuestAccounts accounts, boolean filtersPorts, Cgroups cgroups) {}
