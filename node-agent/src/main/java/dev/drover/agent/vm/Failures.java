package dev.drover.agent.vm;

import java.nio.file.FileSystemException;
import java.util.concurrent.ExecutionException;

/** Words for an operator. */
final class Failures {
    private Failures() {}

    static String describe(Throwable failure) {
        if (failure instanceof ExecutionException && failure.getCause() != null) {
            return describe(failure.getCause());
        }
        // These give only a path: the kind of exception is the cause.
        boolean bare = failure instanceof FileSystemException file && file.getReason() == null;
        String message = failure.getMessage();
        return message == null || bare ? failure.toString() : message.strip().replaceAll("\\s*\n\\s*", "; ");
    }
}
