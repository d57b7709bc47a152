package dev.drover.agent.link;

import dev.drover.agent.work.StateFiles;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The cluster that this agent's work belongs to: the first that welcomed it. Ids and claims mean nothing in another. */
final class Membership {
    private static final int VERSION = 1;

    private record Stored(int version, String clusterId) {}

    private final Path file;
    private volatile @Nullable String clusterId;

    Membership(Path file) throws IOException {
        this.file = file;
        clusterId = StateFiles.read(file, VERSION, Stored.class)
                .map(Stored::clusterId)
                .orElse(null);
    }

    @Nullable
    String clusterId() {
        return clusterId;
    }

    void join(String welcoming) throws IOException {
        if (clusterId == null) {
            StateFiles.write(file, new Stored(VERSION, welcoming));
            clusterId = welcoming;
        } else if (!welcoming.equals(clusterId)) {
            throw new IOException("the server is of cluster " + welcoming + ", but this agent's work belongs to "
                    + clusterId + "; give the agent a new data directory to join it");
        }
    }
}
