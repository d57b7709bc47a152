package dev.drover.agent.migration;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connections of one migration, which are cut together. */
final class MigrationSockets implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(MigrationSockets.class);

    private final List<Closeable> held = new ArrayList<>();
    private boolean cut;

    /** One that comes too late is closed at once. */
    synchronized <T extends Closeable> T add(T line) throws IOException {
        if (cut) {
            line.close();
            throw new IOException("the migration was called off");
        }
        held.add(line);
        return line;
    }

    @Override
    public synchronized void close() {
        cut = true;
        held.forEach(MigrationSockets::hangUp);
        held.clear();
    }

    static void hangUp(Closeable line) {
        try {
            line.close();
        } catch (IOException e) {
            LOG.debug("Cannot close a connection", e);
        }
    }
}
