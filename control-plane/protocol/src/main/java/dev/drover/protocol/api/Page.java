package dev.drover.protocol.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Part of a list. {@code next} is the cursor of the following page, and absent on the last. */
public record Page<T>(List<T> items, @Nullable String next) {}
