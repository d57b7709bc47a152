package dev.drover.agent;

import static dev.drover.agent.Flags.require;

import dev.drover.agent.host.Gpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags for what a host offers beside CPUs and memory. */
final class ResourceOptions {
    private static final int MOST_GPUS = 1024;
    private static final int MOST_NAMES = 32;

    @Option(
            names = "--resource",
            paramLabel = "NAME=N",
            description =
                    "Offer so many of something, or a size: fpga=2, gpu:a100=4, scratch=500G. Repeatable (default: scratch is the size of the disk of --tmp-dir).")
    List<String> resources = new ArrayList<>();

    @Option(
            names = "--gpus",
            paramLabel = "N",
            description = "Offer this many GPUs (default: each card of NVIDIA's driver, as it appears).")
    @Nullable
    Integer gpus;

    @Option(
            names = "--gpu-devices",
            paramLabel = "PATH",
            split = ",",
            description =
                    "Each GPU's device, in order. A job can open only its own (default: those of NVIDIA's driver).")
    List<Path> gpuDevices = new ArrayList<>();

    @Option(
            names = "--gpu-capability",
            paramLabel = "N.N",
            description = "The lowest CUDA compute capability among the GPUs (default: as nvidia-smi says).")
    @Nullable
    Double gpuCapability;

    /** All but the GPUs, whose number may change. */
    Map<String, Long> counts(Path tmpDir) {
        Map<String, Long> counts = given();
        counts.keySet().removeIf(name -> name.startsWith(Resources.GPU_TYPE));
        counts.putIfAbsent(Resources.SCRATCH, tmpDir.toFile().getTotalSpace());
        return counts;
    }

    Gpus gpus() throws IOException {
        List<String> types = new ArrayList<>();
        given().forEach((name, count) -> {
            if (name.startsWith(Resources.GPU_TYPE)) {
                require(
                        count <= MOST_GPUS - types.size(),
                        "--resource " + name + " is out of range.",
                        "Give at most 1024 GPUs.");
                types.addAll(Collections.nCopies(count.intValue(), name.substring(Resources.GPU_TYPE.length())));
            }
        });
        require(gpus == null || (gpus >= 0 && gpus <= MOST_GPUS), "--gpus is out of range.", "Give 0 to 1024.");
        require(
                gpus == null || types.isEmpty() || gpus == types.size(),
                "--gpus is " + gpus + ", but --resource gives types to " + types.size() + ".",
                "Give every GPU a type, and leave --gpus out.");
        Integer count = types.isEmpty() ? gpus : Integer.valueOf(types.size());
        require(
                count == null || gpuDevices.isEmpty() || gpuDevices.size() >= count,
                "--gpu-devices names fewer than the " + count + " GPUs.",
                "Name one for each.");
        require(
                gpuCapability == null || (gpuCapability > 0 && gpuCapability < 1000),
                "--gpu-capability is out of range.",
                "Give one such as 8.0.");
        List<String> devices = new ArrayList<>();
        for (Path node : gpuDevices) {
            String device = Gpus.deviceOf(node).orElse("");
            require(
                    !device.isEmpty() && !devices.contains(device),
                    "--gpu-devices " + node + " is not a character device, or is named twice.",
                    "Name one such as /dev/dri/renderD128 for each GPU.");
            devices.add(device);
        }
        return new Gpus(Path.of("/"), new Gpus.Given(count, types, devices, gpuCapability));
    }

    /** In the order of the flags. */
    private Map<String, Long> given() {
        require(resources.size() <= MOST_NAMES, "--resource is given too often.", "Give at most " + MOST_NAMES + ".");
        Map<String, Long> counts = new LinkedHashMap<>();
        for (String resource : resources) {
            String[] parts = resource.split("=", 2);
            require(
                    parts.length == 2,
                    "--resource " + resource + " is not NAME=N.",
                    "Write it like fpga=2 or scratch=500G.");
            String lower = parts[0].toLowerCase(Locale.ROOT);
            require(!lower.equals("gpu"), "--resource gpu names no type.", "Write it like gpu:a100=2, or give --gpus.");
            String name = Checks.resourceName("--resource", lower.startsWith(Resources.GPU_TYPE) ? lower : parts[0]);
            boolean isCount = parts[1].matches(name.equals(Resources.SCRATCH) ? "0" : "\\d{1,18}");
            require(
                    isCount || name.equals(Resources.SCRATCH) || parts[1].matches("[\\d.]+ ?[A-Za-z]+"),
                    "--resource " + resource + " has no count.",
                    "Give a whole number, or a size like 500G.");
            long count = isCount ? Long.parseLong(parts[1]) : Sizes.parse(parts[1]);
            require(
                    counts.put(name, count) == null,
                    "--resource " + name + " is given twice.",
                    "Give it once, with the whole count.");
        }
        return counts;
    }
}
