package dev.drover.protocol.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A VM's network card, with its lease. */
public record NicView(
        String network,
        String bridge,
        String model,
        String mac,
        String ip,
        int prefixLength,
        @Nullable String gateway,
        List<String> dns) {}
