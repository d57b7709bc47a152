package dev.drover.agent.link;

import dev.drover.agent.work.StateFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Whose work this agent's state records. Its own id tells it from another agent that takes the same name. Its cluster
 * is the first that welcomed it: ids and claims mean nothing in another.
 */
final class Membership {
    private static final int VERSION = 1;

    private record Stored(
            int version, String agentId, @Nullable String clusterId) {}

    private final Path file;
    private volatile Stored stored;

    Membership(Path file) throws IOException {
        this.file = file;
        Optional<Stored> found = StateFiles.read(file, VERSION, Stored.class);
        stored = found.orElseGet(() -> new Stored(VERSION, UUID.randomUUID().toString(), null));
        if (found.isEmpty()) {
            StateFiles.write(file, stored);
        }
    }

    String agentId() {
        return stored.agentId();
    }

    @Nullable
    String clusterId() {
        return stored.clusterId();
    }

    void join(String welcoming) throws IOException {
        if (clusterId() == null) {
            Stored joined = new Stored(VERSION, agentId(), welcoming);
            StateFiles.write(file, joined);
            stored = joined;
        } else if (!welcoming.equals(clusterId())) {
            throw new IOException("the server is of cluster " + welcoming + ", but this agent's work belongs to "
                    + clusterId() + "; give the agent a new data directory to join it");
        }
    }
}
