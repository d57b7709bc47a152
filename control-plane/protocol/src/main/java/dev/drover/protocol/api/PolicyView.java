package dev.drover.protocol.api;

import java.time.Instant;
import java.util.Map;

/**
 * A policy that has been set.
 *
 * @param target whom it is for: {@code default}, {@code host:NAME}, {@code label:KEY} or {@code label:KEY=VALUE}
 * @param expressions all that it sets, the preset's included
 */
public record PolicyView(String target, String preset, Map<String, String> expressions, String setBy, Instant setAt) {}
