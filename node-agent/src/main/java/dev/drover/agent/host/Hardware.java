package dev.drover.agent.host;

import com.sun.management.OperatingSystemMXBean;
import dev.drover.protocol.Cpus;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Detects a host's capacity. Inside a container, that is the container's. */
public final class Hardware {
    private static final Pattern GPU = Pattern.compile("nvidia\\d+");

    private Hardware() {}

    public static Cpus cpus() {
        return new Cpus(1000L * Runtime.getRuntime().availableProcessors());
    }

    public static long memoryBytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    public static int gpus(Path devices) throws IOException {
        try (Stream<Path> all = Files.list(devices)) {
            return (int) all.filter(device ->
                            GPU.matcher(device.getFileName().toString()).matches())
                    .count();
        }
    }
}
