package dev.drover.server.dispatch;

import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Value;
import dev.drover.server.policy.Attributes;
import java.time.Instant;
import java.util.LinkedHashMap;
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
        Map<String, Value> host = new LinkedHashMap<>();
        // Drover runs on nothing else, and HTCondor's files often ask.
        host.put("OpSys", Value.of("LINUX"));
        host.put("Arch", Value.of("X86_64"));
        capacity.attributes().labels().forEach((key, text) -> host.put(key, label(text)));
        host.put("Machine", Value.of(capacity.host()));
        long vms = capacity.occupants().stream().filter(Occupant::isVm).count();
        host.put("RunningVms", Value.of(vms));
        host.put("RunningJobs", Value.of(capacity.occupants().size() - vms));
        String accelerator = capacity.attributes().accelerator();
        host.put("Accelerator", accelerator == null ? Value.UNDEFINED : Value.of(accelerator));
        Attributes.resources(host, "", capacity.free());
        Attributes.resources(host, "Total", capacity.attributes().capacity());
        return host;
    }

    private static Value label(String text) {
        if (text.matches("\\d{1,18}")) {
            return Value.of(Long.parseLong(text));
        } else if (text.matches("\\d{1,18}\\.\\d{1,18}")) {
            return Value.of(Double.parseDouble(text));
        }
        return text.matches("true|false") ? Value.of(Boolean.parseBoolean(text)) : Value.of(text);
    }

    private static Ad ad(Map<String, Value> attributes) {
        Ad.Builder ad = Ad.builder();
        attributes.forEach(ad::put);
        return ad.build();
    }
}
