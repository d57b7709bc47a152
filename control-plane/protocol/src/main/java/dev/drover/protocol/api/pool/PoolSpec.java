package dev.drover.protocol.api.pool;

import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;

/** Something that the whole cluster has so many of, such as a licence. */
public record PoolSpec(String name, Long count) {
    public PoolSpec checked() {
        Checks.require(name != null && count != null, "name or count is missing.", "Give both.");
        Checks.require(
                !Checks.resourceName("A pool", name).equals(Resources.SCRATCH) && !name.matches("(?i)gpu(:.*)?"),
                name + " is something that each host has its own of.",
                "Choose another name.");
        Checks.range("count", count, 0, Checks.MOST_BYTES);
        return this;
    }
}
