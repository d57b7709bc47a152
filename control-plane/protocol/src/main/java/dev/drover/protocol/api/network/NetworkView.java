package dev.drover.protocol.api.network;

/** A network, and how many of its addresses VMs hold. */
public record NetworkView(String name, NetworkSpec spec, long addresses, long leased) {}
