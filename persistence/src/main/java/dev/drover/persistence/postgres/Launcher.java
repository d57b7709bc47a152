package dev.drover.persistence.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs PostgreSQL's programs, which refuse to run as root. The account that they get instead may have no way through
 * the directory's parents, so the directory is opened before root is given up, and reached through that descriptor.
 */
final class Launcher {
    /** The directory, as the programs see it. */
    static final String HOME = "/proc/self/fd/3";

    private static final String AS_CALLER = "exec 3<. && cd / && exec setsid \"$@\"";
    private static final String AS_ACCOUNT =
            "exec 3<. && cd / && exec setsid setpriv --reuid \"$0\" --regid \"$(id -g \"$0\")\" --clear-groups \"$@\"";

    private final Path directory;
    private final Path programs;
    private final Path log;
    private final @Nullable UserPrincipal account;

    Launcher(Path directory, Path data, Path programs, Path log) throws IOException {
        this.directory = directory;
        this.programs = programs;
        this.log = log;
        boolean root = new UnixSystem().getUid() == 0;
        account = !root
                ? null
                : Files.exists(data) ? Files.getOwner(data, LinkOption.NOFOLLOW_LINKS) : unprivileged(directory);
    }

    private static UserPrincipal unprivileged(Path directory) throws IOException {
        var accounts = directory.getFileSystem().getUserPrincipalLookupService();
        try {
            return accounts.lookupPrincipalByName("postgres");
        } catch (UserPrincipalNotFoundException e) {
            return accounts.lookupPrincipalByName("nobody");
        }
    }

    /** Makes a file or a directory the programs' own. */
    void handOver(Path path) throws IOException {
        if (account != null) {
            Files.setOwner(path, account);
        }
    }

    /** The program gets a session of its own, so that it outlives this process and its terminal. */
    Process start(String program, String... arguments) throws IOException {
        return start(Map.of(), program, arguments);
    }

    Process start(Map<String, String> variables, String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(
                account == null
                        ? List.of("/bin/sh", "-c", AS_CALLER, "sh")
                        : List.of("/bin/sh", "-c", AS_ACCOUNT, account.getName()));
        command.add(programs.resolve(program).toString());
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectInput(Path.of("/dev/null").toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().clear();
        builder.environment().put("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
        builder.environment().putAll(variables);
        return builder.start();
    }

    /** The last thing that the programs complained of. */
    String lastComplaint() throws IOException {
        try (InputStream in = Files.newInputStream(log)) {
            in.skipNBytes(Math.max(0, Files.size(log) - 4096));
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.matches(".*(FATAL|PANIC|error|setpriv|setsid):.*"))
                    .reduce((earlier, later) -> later)
                    .orElse("it gave no reason");
        }
    }
}
