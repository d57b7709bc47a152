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

    public static boolean meets(@Nullable String requirements, HostCapacity room, PlacementRequest shape) {
        return requirements == null || number(requirements, room, shape) != 0;
    }

    public static double rank(HostCapacity room, PlacementRequest shape) {
        String rank = shape.wants().rank();
        return rank == null ? 0 : number(rank, room, shape);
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
    private static double number(String expression, HostCapacity room, PlacementRequest shape) {
        Value value = ParsedExpressions.of(expression)
                .evaluate(ad(Attributes.target(shape.attributes())), ad(host(room)), Instant.EPOCH);
        return value instanceof Value.Numeric number ? number.asDouble() : 0;
    }

    private static Map<String, Value> host(HostCapacity room) {
        Map<String, Value> host = new LinkedHashMap<>();
        // Drover runs on nothing else, and HTCondor's files often ask.
        host.put("OpSys", Value.of("LINUX"));
        host.put("Arch", Value.of("X86_64"));
        room.traits().labels().forEach((key, text) -> host.put(key, label(text)));
        host.put("Machine", Value.of(room.host()));
        long vms = room.occupants().stream().filter(Occupant::isVm).count();
        host.put("RunningVms", Value.of(vms));
        host.put("RunningJobs", Value.of(room.occupants().size() - vms));
        String accelerator = room.traits().accelerator();
        host.put("Accelerator", accelerator == null ? Value.UNDEFINED : Value.of(accelerator));
        Attributes.resources(host, "", room.free());
        Attributes.resources(host, "Total", room.traits().capacity());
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
