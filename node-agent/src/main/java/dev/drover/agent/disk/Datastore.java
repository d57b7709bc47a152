package dev.drover.agent.disk;

import dev.drover.agent.work.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A directory of disks and of the images behind them: the agent's own, or this cluster's part of a shared one.
 *
 * @param id the mark of a shared one
 */
public record Datastore(Path root, @Nullable String id, boolean unsafeMigration) {
    private static final String USES = "uses-";

    public Path vms() {
        return root.resolve("vms");
    }

    public Path home(String vm) {
        return vms().resolve(vm);
    }

    public Path disk(String vm, int index) {
        return home(vm).resolve("disk" + index + ".qcow2");
    }

    public Path console(String vm) {
        return home(vm).resolve("console.log");
    }

    public Path images() {
        return root.resolve("images");
    }

    public Path image(String sha256) {
        return images().resolve(sha256);
    }

    /** An empty file that tells every host to keep the image. */
    public Path use(String vm, String sha256) {
        return home(vm).resolve(USES + sha256);
    }

    Set<String> imagesInUse() throws IOException {
        Set<String> used = new HashSet<>();
        for (Path home : Directories.list(vms(), "[1-9]*")) {
            if (!Files.isRegularFile(home)) {
                Directories.list(home, USES + "*")
                        .forEach(use -> used.add(use.getFileName().toString().substring(USES.length())));
            }
        }
        return used;
    }
}
