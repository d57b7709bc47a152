package dev.drover.protocol.api.host;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An owner's policy, as the user gives it.
 *
 * @param preset {@code dedicated}, which is the default, or {@code desktop}
 * @param expressions ClassAd text by name, such as {@code START}, each replacing the preset's
 */
public record PolicySpec(@Nullable String preset, @Nullable Map<String, String> expressions) {}
