package dev.drover.protocol.api.pool;

import dev.drover.protocol.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something that work can ask for by name.
 *
 * @param scope {@code cluster} for a pool, or {@code host} for the total of what hosts have
 * @param holders for a pool, the first 100 that have some of it
 */
public record NamedResourceView(
        String name,
        String scope,
        long count,
        long used,
        @Nullable List<Workload> holders) {}
