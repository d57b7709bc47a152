package dev.drover.agent.work;

import java.nio.file.FileSystemException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Words for an operator. */
public final class Failures {
    private Failures() {}

    public static String describe(Throwable failure) {
        if (failure instanceof ExecutionException && failure.getCause() != null) {
            return describe(failure.getCause());
        }
        // These give only a path: the kind of exception is the cause.
        boolean bare = failure instanceof FileSystemException file && file.getReason() == null;
        String message = failure.getMessage();
        return message == null || bare ? failure.toString() : message.strip().replaceAll("\\s*\n\\s*", "; ");
    }

    /** What anyone may read of a failure that is the host's. */
    public static @Nullable String hostFault(Throwable failure) {
        return failure instanceof HostFault fault ? fault.summary() : null;
    }

    public static boolean isFullDisk(Throwable failure) {
        String words = describe(failure);
        return words.contains("No space left on device") || words.contains("Disk quota exceeded");
    }
}
