package dev.drover.protocol.agent;

import dev.drover.protocol.Resources;
import org.jspecify.annotations.Nullable;

/** What an attempt was given, as its host remembers it. A VM has no queue. */
public record Running(
        Attempt attempt,
        String owner,
        Resources needs,
        @Nullable String queue) {}
