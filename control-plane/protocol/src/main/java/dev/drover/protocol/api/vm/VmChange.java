package dev.drover.protocol.api.vm;

/** If it is a router, its cards may send from any MAC and address, from its next start or reboot on */
public record VmChange(boolean router) {}
