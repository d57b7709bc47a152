package dev.drover.protocol.api.host;

import dev.drover.protocol.Resources;
import dev.drover.protocol.classad.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The attributes by which requirements and ranks know a host. */
public final class HostAd {
    private HostAd() {}

    public static Map<String, Value> of(
            String name, Map<String, String> labels, @Nullable String accelerator, Resources capacity, Resources free) {
        Map<String, Value> host = new LinkedHashMap<>();
        // Drover runs on nothing else, and HTCondor's files often ask.
        host.put("OpSys", Value.of("LINUX"));
        host.put("Arch", Value.of("X86_64"));
        labels.forEach((key, text) -> host.put(key, label(text)));
        host.put("Machine", Value.of(name));
        host.put("Accelerator", accelerator == null ? Value.UNDEFINED : Value.of(accelerator));
        resources(host, "", free);
        resources(host, "Total", capacity);
        return host;
    }

    /** As Cpus, Memory in MiB and Gpus, each after the prefix. */
    public static void resources(Map<String, Value> ad, String prefix, Resources resources) {
        long millis = resources.cpus().millis();
        ad.put(prefix + "Cpus", millis % 1000 == 0 ? Value.of(millis / 1000) : Value.of(millis / 1000.0));
        ad.put(prefix + "Memory", Value.of(resources.memoryBytes() >> 20));
        ad.put(prefix + "Gpus", Value.of(resources.gpus()));
    }

    private static Value label(String text) {
        if (text.matches("\\d{1,18}")) {
            return Value.of(Long.parseLong(text));
        } else if (text.matches("\\d{1,18}\\.\\d{1,18}")) {
            return Value.of(Double.parseDouble(text));
        }
        return text.matches("true|false") ? Value.of(Boolean.parseBoolean(text)) : Value.of(text);
    }
}
