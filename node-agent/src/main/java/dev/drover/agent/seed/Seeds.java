package dev.drover.agent.seed;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.ContextFile;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Decides which CDs a VM gets. */
public final class Seeds {
    private Seeds() {}

    /** Returns the images to attach, which may be none. One that already holds the right files is not touched. */
    public static List<Path> write(String vmId, Blueprint vm, Path directory, Function<String, Path> fileOfImage)
            throws IOException, InterruptedException {
        VmSpec spec = vm.spec();
        List<Path> images = new ArrayList<>();
        if (spec.cloudInit() != null || (!vm.nics().isEmpty() && spec.context() == null)) {
            images.add(new Cd("cidata", NoCloud.files(vmId, vm), Map.of()).write(directory.resolve("seed.iso")));
        }
        if (spec.context() != null) {
            Map<String, byte[]> more = new TreeMap<>();
            for (ContextFile file : spec.files()) {
                more.put(
                        file.name(),
                        file.image() == null
                                ? Base64.getDecoder().decode(file.base64())
                                : Files.readAllBytes(fileOfImage.apply(file.image())));
            }
            images.add(new Cd("CONTEXT", Context.files(vmId, vm), more).write(directory.resolve("context.iso")));
        }
        return List.copyOf(images);
    }

    /** cloud-init repeats its first-boot work whenever this changes. */
    public static String instanceId(String vmId, VmSpec spec) {
        return spec.cloudInit() == null || spec.cloudInit().instanceId() == null
                ? "drover-" + vmId
                : spec.cloudInit().instanceId();
    }
}
