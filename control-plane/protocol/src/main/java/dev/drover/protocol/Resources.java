package dev.drover.protocol;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a host has, or what a VM or job draws from it.
 *
 * @param counts whatever else is counted, by name. None is zero
 */
public record Resources(Cpus cpus, long memoryBytes, SortedMap<String, Long> counts) {
    public static final String GPUS = "gpus";
    /** In bytes. */
    public static final String SCRATCH = "scratch";

    /** Before a type, as in {@code gpu:a100}. Such GPUs are counted in {@link #GPUS} too. */
    public static final String GPU_TYPE = "gpu:";

    public static final Resources NONE = new Resources(Cpus.NONE, 0, 0);

    /** As it is sent and stored, where GPUs have a field of their own. */
    public record ResourcesView(
            Cpus cpus, long memoryBytes, int gpus, @Nullable Map<String, Long> counts) {}

    public Resources(Cpus cpus, long memoryBytes, int gpus) {
        this(cpus, memoryBytes, sum(Collections.emptySortedMap(), gpus == 0 ? Map.of() : Map.of(GPUS, (long) gpus), 1));
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Resources of(ResourcesView form) {
        Resources named = new Resources(form.cpus(), form.memoryBytes(), form.gpus());
        return new Resources(
                named.cpus, named.memoryBytes, sum(named.counts, requireNonNullElse(form.counts(), Map.of()), 1));
    }

    @JsonValue
    ResourcesView form() {
        SortedMap<String, Long> others = sum(counts, Map.of(GPUS, count(GPUS)), -1);
        return new ResourcesView(cpus, memoryBytes, gpus(), others.isEmpty() ? null : others);
    }

    public Resources plus(@Nullable Map<String, Long> more) {
        return more == null ? this : new Resources(cpus, memoryBytes, sum(counts, more, 1));
    }

    /** The counts apart from that of all GPUs, as a spec names them. */
    public @Nullable Map<String, Long> named() {
        return form().counts();
    }

    /** Those of a type. */
    public SortedMap<String, Long> typedGpus() {
        SortedMap<String, Long> typed = new TreeMap<>(counts);
        typed.keySet().removeIf(name -> !name.startsWith(GPU_TYPE));
        return typed;
    }

    public long count(String name) {
        return counts.getOrDefault(name, 0L);
    }

    public int gpus() {
        return (int) count(GPUS);
    }

    public Resources plus(Resources other) {
        return plus(other, 1);
    }

    public Resources minus(Resources other) {
        return plus(other, -1);
    }

    public Resources times(int count) {
        return NONE.plus(this, count);
    }

    private Resources plus(Resources other, int times) {
        return new Resources(
                new Cpus(cpus.millis() + times * other.cpus.millis()),
                memoryBytes + times * other.memoryBytes,
                sum(counts, other.counts, times));
    }

    private static SortedMap<String, Long> sum(SortedMap<String, Long> counts, Map<String, Long> more, int times) {
        if (more.isEmpty()) {
            return counts;
        }
        SortedMap<String, Long> sum = new TreeMap<>(counts);
        more.forEach((name, count) -> sum.merge(name, times * count, Long::sum));
        sum.values().removeIf(count -> count == 0);
        return sum.isEmpty() ? Collections.emptySortedMap() : Collections.unmodifiableSortedMap(sum);
    }

    /** What is overdrawn covers nothing. */
    public boolean covers(Resources need) {
        return cpus.millis() >= need.cpus.millis()
                && memoryBytes >= need.memoryBytes
                && covers(need, counts.keySet())
                && covers(need, need.counts.keySet());
    }

    private boolean covers(Resources need, Set<String> names) {
        for (String name : names) {
            if (count(name) < need.count(name)) {
                return false;
            }
        }
        return true;
    }

    /** Whether adding this to what is free brings it any nearer to the need. */
    public boolean eases(Resources free, Resources need) {
        return free.cpus.millis() < need.cpus.millis()
                || (free.memoryBytes < need.memoryBytes && memoryBytes > 0)
                || counts.keySet().stream().anyMatch(name -> free.count(name) < need.count(name));
    }

    /** For people: "2 CPUs, 512 MiB". */
    public String describe() {
        return cpus
                + (cpus.equals(Cpus.ONE) ? " CPU" : " CPUs")
                + (memoryBytes == 0 ? "" : ", " + Sizes.format(memoryBytes))
                + counts.entrySet().stream()
                        .map(count -> ", " + describe(count.getKey(), count.getValue()))
                        .collect(Collectors.joining());
    }

    public static String describe(String name, long count) {
        return switch (name) {
            case GPUS -> count + (count == 1 ? " GPU" : " GPUs");
            case SCRATCH -> Sizes.format(count) + " of scratch space";
            default -> count + " " + name;
        };
    }
}
