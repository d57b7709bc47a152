package dev.drover.protocol.api.vm;

import java.util.List;

/** The firewalls of each of a VM's cards. With none, everything reaches them. */
public record VmFirewalls(List<String> firewalls) {}
