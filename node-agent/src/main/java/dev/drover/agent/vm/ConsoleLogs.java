package dev.drover.agent.vm;

import dev.drover.agent.disk.Datastores;
import dev.drover.agent.work.Failures;
import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where guests' serial output is. A VM has one log, beside its disks, so that it goes wherever the VM does. */
record ConsoleLogs(VmFiles files, Datastores stores) {
    private static final Logger LOG = LoggerFactory.getLogger(ConsoleLogs.class);

    /** @param datastore absent for the local one, and if this host has no record of the VM, as once it has left */
    Optional<Path> find(String id, @Nullable String datastore) throws IOException {
        if (Files.exists(files.console(id))) {
            return Optional.of(files.console(id));
        }
        for (String name : datastore == null ? stores.marks().keySet() : Set.of(datastore)) {
            Path log = stores.open(name).console(id);
            if (Files.exists(log)) {
                return Optional.of(log);
            }
        }
        return Optional.empty();
    }

    void share(VmRecord record) {
        share(record.id(), record.disks().datastore());
    }

    /** Release 0.1.0 kept every log on its host. This moves one to its shared disks, once no guest here writes to it. */
    void share(String id, @Nullable String datastore) {
        Path own = files.console(id);
        if (datastore == null || !Files.exists(own)) {
            return;
        }
        try {
            Path shared = stores.open(datastore).console(id);
            try (OutputStream out =
                    Files.newOutputStream(shared, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                Files.copy(own, out);
            }
            AtomicFiles.sync(shared);
            Files.delete(own);
        } catch (IOException e) {
            LOG.warn("The console log of VM {} stays on this host: {}", id, Failures.describe(e));
        }
    }
}
