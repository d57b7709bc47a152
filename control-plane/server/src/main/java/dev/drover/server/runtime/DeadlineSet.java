package dev.drover.server.runtime;

import dev.drover.server.entity.Command;
import java.time.Instant;

/** Tells the scheduler that the catalog has an entity to be woken at this time. */
public record DeadlineSet(Instant at) implements Command {}
