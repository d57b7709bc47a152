package dev.drover.agent.work;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;

/** A workload's output, which may still be growing. */
public interface LogFile {

    /** Opens it afresh, with no more rights than its owner has. Empty if nothing has been written yet. */
    Optional<FileChannel> open() throws IOException;

    /** Its file, if Drover keeps it and so may have dropped a part. Asked only once it has been opened. */
    default Optional<Path> kept() throws IOException {
        return Optional.empty();
    }

    /** True once the workload has ended, so that the file will not grow. */
    boolean complete();
}
