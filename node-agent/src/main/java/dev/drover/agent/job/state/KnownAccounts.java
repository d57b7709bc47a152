package dev.drover.agent.job.state;

import dev.drover.agent.work.StateFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The accounts whose jobs have started on this host. If one of them is later not found, that is no typo. */
public final class KnownAccounts {
    private static final Logger LOG = LoggerFactory.getLogger(KnownAccounts.class);
    private static final int VERSION = 1;

    private record Stored(int version, Set<String> names) {}

    private final Path file;
    private final Set<String> names = new TreeSet<>();

    public KnownAccounts(Path file) throws IOException {
        this.file = file;
        StateFiles.read(file, VERSION, Stored.class).ifPresent(stored -> names.addAll(stored.names()));
    }

    public boolean has(String name) {
        return names.contains(name);
    }

    public void learnFrom(JobRecord record) {
        try {
            if (record.has("started") && names.addAll(record.all("owner"))) {
                StateFiles.write(file, new Stored(VERSION, names));
            }
        } catch (IOException e) {
            LOG.warn("Cannot write {}: {}", file, e.toString());
        }
    }
}
