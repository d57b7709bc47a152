package dev.drover.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.RawBytes;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.job.BatchSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The variables and the directory that a command was run with.
 *
 * @param hasFiles false on a server, whose files are not the user's
 */
public record Environment(Map<String, String> variables, Path workDir, boolean hasFiles) {
    public Environment(Map<String, String> variables, Path workDir) {
        this(variables, workDir, true);
    }

    /** One that is to be opened or looked for here. */
    public Path file(String name) {
        if (!hasFiles) {
            throw Failure.failed(
                    "It needs other files of yours, which the server cannot read. Submit it with 'drover job submit'.");
        }
        return path(name);
    }

    /** This process's. The JVM has replaced any bytes that are not UTF-8, so only the kernel's copy still has those. */
    public static Map<String, String> ownVariables() {
        Map<String, String> variables = new HashMap<>(System.getenv());
        String all = variables.toString();
        if (all.indexOf('\uFFFD') < 0 && !RawBytes.holdsAny(all)) {
            return variables;
        }
        try {
            String[] entries = RawBytes.decode(Files.readAllBytes(Path.of("/proc/self/environ")))
                    .split("\0", -1);
            return Stream.of(entries)
                    .map(entry -> entry.split("=", 2))
                    .filter(pair -> pair.length == 2)
                    .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1], (first, later) -> first, HashMap::new));
        } catch (IOException notLinux) {
            return variables;
        }
    }

    /** A variable that is empty counts as not set. */
    public @Nullable String get(String name) {
        String value = variables.get(name);
        return value == null || value.isEmpty() ? null : value;
    }

    public Path path(String name) {
        return workDir.resolve(name);
    }

    /** Where {@code drover up} keeps a cluster unless told otherwise. */
    public Path dataDir() {
        String named = get("DROVER_DATA_DIR");
        return named != null ? path(named) : userDir("XDG_DATA_HOME", ".local/share");
    }

    Path configDir() {
        return userDir("XDG_CONFIG_HOME", ".config");
    }

    private Path userDir(String variable, String underHome) {
        String base = get(variable);
        String home = requireNonNullElse(get("HOME"), System.getProperty("user.home"));
        return path(base != null ? base : home + "/" + underHome).resolve("drover");
    }

    /** What a job that takes its submitter's environment gets, and is stored with: all but Drover's secrets and where its cluster is. */
    public Map<String, String> inherited() {
        Map<String, String> theirs = new TreeMap<>(variables);
        theirs.keySet()
                .removeAll(Set.of(
                        "",
                        "DROVER_TOKEN",
                        "DROVER_URL",
                        Endpoint.SOCKET_VARIABLE,
                        "DROVER_DATABASE_URL",
                        JoinToken.VARIABLE));
        // The launcher has replaced LC_ALL, and keeps the caller's here.
        String locale = theirs.remove("DROVER_CALLER_LC_ALL");
        if (locale != null) {
            theirs.compute("LC_ALL", (name, ours) -> locale.isEmpty() ? null : locale);
        }
        return theirs;
    }

    /** The {@code origin} of a job that is submitted here, in another system's words. */
    public Document origin(BatchSystem system) {
        return Document.empty()
                .with("system", system.toString())
                .with("dir", workDir.toString())
                .with("host", hostName());
    }

    /** From the kernel, since the JDK would ask a name server. */
    public static String hostName() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException e) {
            return "localhost";
        }
    }
}
