package dev.drover.protocol.api;

/** A network, and how many of its addresses VMs hold. */
public record NetworkView(String name, NetworkSpec spec, long addresses, long leased) {}
