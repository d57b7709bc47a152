package dev.drover.protocol.api.lockspace;

/** Whether work may be taken over from a dead host that had no watchdog. */
public record FencingSpec(boolean softwareFence) {}
