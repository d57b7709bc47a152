package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;

/** From a host that is draining to a VM on it, which migrates if it can. */
public record Evacuate(Grant grant) implements Command {}
