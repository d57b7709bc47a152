package dev.drover.protocol.api.network;

import org.jspecify.annotations.Nullable;

/** An address that a VM holds until it is deleted or loses the card. On an unmanaged network there is only a MAC. */
public record AddressView(@Nullable String ip, String mac, String vm) {}
