package dev.drover.protocol.api.network;

/** An address that a VM holds until it is deleted. */
public record AddressView(String ip, String mac, String vm) {}
