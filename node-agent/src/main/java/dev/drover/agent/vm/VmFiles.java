package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.work.Directories;
import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/** Where this host's VMs keep their files, under the agent's directory. */
record VmFiles(Path dir) {

    static VmFiles create(Path dir) throws IOException {
        VmFiles files = new VmFiles(Files.createDirectories(dir).toRealPath());
        for (Path directory : List.of(files.vms(), files.tombstones())) {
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

    Datastore local() {
        return new Datastore(dir, null, false);
    }

    Path consoleSocket(String id) {
        return home(id).resolve("console.sock");
    }

    Path guestAgentSocket(String id) {
        return home(id).resolve("agent.sock");
    }

    Path cards(String id) {
        return home(id).resolve("cards.json");
    }

    Path migrationSocket(String id) {
        return home(id).resolve("migrate.sock");
    }

    /** Tells this agent's domains and drafts from those of others. */
    String tag() {
        return UUID.nameUUIDFromBytes(dir.toString().getBytes(UTF_8)).toString().substring(24);
    }

    Path console(String id) {
        return local().console(id);
    }

    Path privateDaemon() {
        return dir.resolve("libvirt");
    }

    Path tombstones() {
        return dir.resolve("vm-tombstones");
    }
}
