package dev.drover.protocol.api.host;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A policy that has been set.
 *
 * @param target whom it is for: {@code default}, {@code host:NAME}, {@code label:KEY} or {@code label:KEY=VALUE}
 * @param expressions all that it sets, the preset's included; {@code dedicated} sets nothing
 * @param setBy absent, like {@code setAt}, for a default that nobody has set
 */
public record PolicyView(
        String target,
        String preset,
        Map<String, String> expressions,
        @Nullable String setBy,
        @Nullable Instant setAt) {}
