package dev.drover.server.entity;

import dev.drover.protocol.Resources;
import java.time.Instant;

/** What an attempt was given from its start to its end, and the CPU time that it used. A VM's queue is empty. */
public record Charge(Payer payer, String queue, Resources given, Instant from, Instant to, double usedCpuSeconds) {}
