package dev.drover.agent.vm;

import dev.drover.agent.work.AtomicFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Where this host's VMs keep their files, under the agent's directory. */
record VmFiles(Path dir) {

    static VmFiles create(Path dir) throws IOException {
        VmFiles files = new VmFiles(Files.createDirectories(dir).toRealPath());
        for (Path directory : List.of(files.vms(), files.images(), files.tombstones())) {
            Files.createDirectories(directory, Directories.OWNER_ONLY);
        }
        AtomicFiles.sync(files.dir());
        return files;
    }

    Path vms() {
        return dir.resolve("vms");
    }

    Path home(String id) {
        return vms().resolve(id);
    }

    Path record(String id) {
        return home(id).resolve("vm.json");
    }

    Path disk(String id, int index) {
        return home(id).resolve("disk" + index + ".qcow2");
    }

    Path console(String id) {
        return home(id).resolve("console.log");
    }

    Path images() {
        return dir.resolve("images");
    }

    Path image(String sha256) {
        return images().resolve(sha256);
    }

    Path privateDaemon() {
        return dir.resolve("libvirt");
    }

    Path tombstones() {
        return dir.resolve("vm-slots");
    }
}
