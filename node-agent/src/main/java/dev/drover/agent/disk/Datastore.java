package dev.drover.agent.disk;

import dev.drover.agent.work.Directories;
import dev.drover.protocol.agent.VolumeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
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

    public Path firmwareVariables(String vm) {
        return home(vm).resolve("firmware.vars");
    }

    public Path tpmState(String vm) {
        return home(vm).resolve("tpm.state");
    }

    public Path volumes() {
        return root.resolve("volumes");
    }

    Path volume(VolumeFile volume) {
        if (!volume.copy().matches("[\\d-]*")) {
            throw new IllegalArgumentException("not the name of a volume's copy: " + volume.copy());
        }
        return volumes().resolve(volume.id() + (volume.copy().isEmpty() ? "" : "-" + volume.copy()) + ".qcow2");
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
                used.addAll(imagesUsedBy(home));
            }
        }
        return used;
    }

    Set<String> imagesUsedBy(Path home) throws IOException {
        return Directories.list(home, USES + "*").stream()
                .map(use -> use.getFileName().toString().substring(USES.length()))
                .collect(Collectors.toCollection(HashSet::new));
    }
}
