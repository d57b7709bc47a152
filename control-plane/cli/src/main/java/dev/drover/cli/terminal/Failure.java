package dev.drover.cli.terminal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Ends a command with a message for the user, which names the cause and the remedy, and an exit status. */
public final class Failure extends RuntimeException {
    public static final int FAILED = 1;
    public static final int USAGE = 2;
    public static final int UNREACHABLE = 3;
    /** What a shell reports for a program that SIGPIPE ended. */
    public static final int CLOSED_PIPE = 141;

    private final int status;
    private final @Nullable String code;
    private transient List<String> earlier = List.of();

    public Failure(int status, String message) {
        this(status, message, null);
    }

    private Failure(int status, String message, @Nullable String code) {
        super(message, null, false, false);
        this.status = status;
        this.code = code;
    }

    /** The server said no, with this problem's {@code code}. */
    public static Failure refused(@Nullable String code, String detail) {
        return new Failure(FAILED, detail, code);
    }

    public static Failure failed(String message) {
        return new Failure(FAILED, message);
    }

    /** For several faults, each of which is told on a line of its own. */
    public static Failure of(@Nullable String code, List<String> messages) {
        Failure failure = new Failure(FAILED, messages.get(messages.size() - 1), code);
        failure.earlier = messages.subList(0, messages.size() - 1);
        return failure;
    }

    public List<String> messages() {
        return Stream.concat(earlier.stream(), Stream.of(getMessage())).toList();
    }

    public static Failure usage(String message) {
        return new Failure(USAGE, message);
    }

    /** An I/O fault in plain words. The JDK's own message is often only the path. */
    public static String describe(IOException fault) {
        if (fault instanceof NoSuchFileException) {
            return fault.getMessage() + " does not exist";
        } else if (fault instanceof AccessDeniedException) {
            return "permission is denied for " + fault.getMessage();
        } else if (fault instanceof FileAlreadyExistsException) {
            return fault.getMessage() + " is in the way";
        } else if (fault instanceof UnknownHostException) {
            return "the host " + fault.getMessage() + " is unknown";
        }
        return requireNonNullElse(fault.getMessage(), fault.getClass().getSimpleName());
    }

    public int status() {
        return status;
    }

    public @Nullable String code() {
        return code;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
