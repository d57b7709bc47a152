package dev.drover.agent.job.transfer;

import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** Where the files that travel with jobs come from and go to. Each call blocks, and has deadlines of its own. */
public interface ArchiveStore {
    /** The server has said no, so asking again would not help. */
    class RefusedException extends IOException {
        public RefusedException(String detail) {
            super(detail);
        }
    }

    /** It may take fewer bytes. */
    final class NoRoomException extends RefusedException {
        public NoRoomException(String detail) {
            super(detail);
        }
    }

    /** No server takes a connection. */
    final class UnreachableException extends IOException {
        public UnreachableException(String detail) {
            super(detail);
        }
    }

    InputStream inputs(Attempt attempt) throws IOException;

    void deliver(Attempt attempt, Path outputs) throws IOException;
}
