package dev.drover.agent.seed;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Decides which CDs a VM gets. */
public final class Seeds {
    private Seeds() {}

    /** Returns the images to attach, which may be none. One that already holds the right files is not touched. */
    public static List<Path> write(String vmId, Blueprint vm, Path directory) throws IOException, InterruptedException {
        VmSpec spec = vm.spec();
        List<Path> images = new ArrayList<>();
        if (spec.cloudInit() != null || (!vm.nics().isEmpty() && spec.context() == null)) {
            images.add(new Cd("cidata", NoCloud.files(vmId, vm)).write(directory.resolve("seed.iso")));
        }
        if (spec.context() != null) {
            images.add(new Cd("CONTEXT", Context.files(vmId, vm)).write(directory.resolve("context.iso")));
        }
        return List.copyOf(images);
    }
}
