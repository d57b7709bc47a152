package dev.drover.agent;

import static dev.drover.agent.Flags.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.host.Account;
import dev.drover.protocol.Texts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Checks a prologue or an epilogue when the agent starts, and not when the first job fails. */
final class HookProgram {
    private static final int WRITABLE_BY_OTHERS = 0022;
    private static final int STICKY = 01000;

    private HookProgram() {}

    /** Gives its real path, so that no link can be turned elsewhere after the check. */
    static @Nullable Path checked(String flag, @Nullable Path given) throws IOException {
        if (given == null) {
            return null;
        }
        String named = flag + " " + given;
        require(
                Files.isRegularFile(given),
                named + " is not a file.",
                "Give the path of a program, with no arguments.");
        require(Files.isExecutable(given), named + " is not executable.", "Run chmod +x on it.");
        Path program = given.toRealPath();
        require(
                !isWindowsScript(program),
                named + " has CRLF line ends or a byte order mark, so Linux cannot run it.",
                "Run dos2unix on it.");
        if (Account.current().isRoot()) {
            for (Path part = program; part != null; part = part.getParent()) {
                require(
                        onlyRootCanChange(part),
                        named + " would run as root, but another user could write " + part + ".",
                        "Make root the owner of that, and run chmod go-w on it.");
            }
        }
        return program;
    }

    private static boolean isWindowsScript(Path program) throws IOException {
        if (!Files.isReadable(program)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(program)) {
            String start = new String(in.readNBytes(256), UTF_8);
            return !Texts.withoutMark(start).equals(start)
                    || (start.startsWith("#!") && start.split("\n", 2)[0].endsWith("\r"));
        }
    }

    /** In a sticky directory, such as /tmp, others cannot replace what is root's. */
    private static boolean onlyRootCanChange(Path path) throws IOException {
        int mode = (int) Files.getAttribute(path, "unix:mode");
        return (int) Files.getAttribute(path, "unix:uid") == 0
                && ((mode & WRITABLE_BY_OTHERS) == 0 || (Files.isDirectory(path) && (mode & STICKY) != 0));
    }
}
