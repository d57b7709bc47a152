package dev.drover.protocol.api;

/** An address that a VM holds until it is deleted. */
public record AddressView(String ip, String mac, String vm) {}
