package dev.drover.server.dispatch;

import dev.drover.protocol.api.host.HostAd;
import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Value;
import dev.drover.server.policy.Attributes;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Evaluates requirements and rank: MY is the work, and TARGET is the host. */
public final class Match {
    private Match() {}

    public static boolean meets(@Nullable String requirements, HostCapacity capacity, PlacementRequest shape) {
        return requirements == null || number(requirements, capacity, shape) != 0;
    }

    public static double rank(HostCapacity capacity, PlacementRequest shape) {
        String rank = shape.wants().rank();
        return rank == null ? 0 : number(rank, capacity, shape);
    }

    /** All that a rank depends on, apart from the host. Shapes for which it is equal rank each host alike. */
    public record RankInputs(@Nullable String rank, Map<String, Value> work) {}

    public static RankInputs rankInputs(PlacementRequest shape) {
        String rank = shape.wants().rank();
        Map<String, Value> work = Attributes.target(shape.attributes());
        work.keySet()
                .removeIf(name -> rank == null || !ParsedExpressions.of(rank).mayRead(name));
        return new RankInputs(rank, work);
    }

    /** True counts as 1, and all that is no number as 0. The time is fixed, since nothing would notice it passing. */
    private static double number(String expression, HostCapacity capacity, PlacementRequest shape) {
        Value value = ParsedExpressions.of(expression)
                .evaluate(ad(Attributes.target(shape.attributes())), ad(host(capacity)), Instant.EPOCH);
        return value instanceof Value.Numeric number ? number.asDouble() : 0;
    }

    private static Map<String, Value> host(HostCapacity capacity) {
        HostAttributes attributes = capacity.attributes();
        Map<String, Value> host = HostAd.of(
                capacity.host(), attributes.labels(), attributes.accelerator(), attributes.capacity(), capacity.free());
        host.put("HasContainers", Value.of(attributes.runsContainers()));
        if (attributes.jobs() != null && attributes.jobs().gpuCapability() != null) {
            host.put("GpuCapability", Value.of(attributes.jobs().gpuCapability()));
        }
        long vms = capacity.occupants().stream().filter(Occupant::isVm).count();
        host.put("RunningVms", Value.of(vms));
        host.put("RunningJobs", Value.of(capacity.occupants().size() - vms));
        return host;
    }

    private static Ad ad(Map<String, Value> attributes) {
        Ad.Builder ad = Ad.builder();
        attributes.forEach(ad::put);
        return ad.build();
    }
}
