package dev.drover.persistence.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.CannotStartException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The programs of one major version of PostgreSQL, which the operating system's packages installed. */
record Programs(Path directory, int version) {
    private static final String SETTING = "DROVER_POSTGRES_BIN";
    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");
    private static final int OLDEST = 13;
    private static final int NEWEST_SOUGHT = 40;

    /** The first that the setting names, or else the newest package's. */
    static Programs newest() {
        return (System.getenv(SETTING) == null ? installed() : listed(SETTING))
                .flatMap(directory -> in(directory).stream())
                .findFirst()
                .orElseThrow(() -> new CannotStartException(
                        "The server programs of PostgreSQL were not found.",
                        "Install them (apt-get install postgresql), set " + SETTING
                                + " to their directory, or give --database-url."));
    }

    static Programs of(int version) {
        return Stream.concat(listed(SETTING), installed())
                .flatMap(directory -> in(directory).stream())
                .filter(programs -> programs.version == version)
                .findFirst()
                .orElseThrow(() -> new CannotStartException(
                        "The private database is of PostgreSQL " + version + ", whose server programs were not found.",
                        "Install them (apt-get install postgresql-" + version + "), or add their directory to "
                                + SETTING + ". Then drover server --upgrade-database can move it to a newer version."));
    }

    private static Stream<String> installed() {
        return Stream.concat(
                IntStream.iterate(NEWEST_SOUGHT, major -> major >= OLDEST, major -> major - 1)
                        .boxed()
                        .flatMap(major ->
                                Stream.of("/usr/lib/postgresql/" + major + "/bin", "/usr/pgsql-" + major + "/bin")),
                listed("PATH"));
    }

    private static Stream<String> listed(String variable) {
        return Pattern.compile(":")
                .splitAsStream(requireNonNullElse(System.getenv(variable), ""))
                .filter(directory -> !directory.isEmpty());
    }

    private static Optional<Programs> in(String name) {
        Path directory = Path.of(name).toAbsolutePath();
        if (!Files.isExecutable(directory.resolve("initdb"))) {
            return Optional.empty();
        }
        try (InputStream said = new ProcessBuilder(directory.resolve("postgres").toString(), "--version")
                .start()
                .getInputStream()) {
            Matcher version = VERSION.matcher(new String(said.readAllBytes(), UTF_8));
            return version.find()
                    ? Optional.of(new Programs(directory, Integer.parseInt(version.group(1))))
                    : Optional.empty();
        } catch (IOException noServer) {
            return Optional.empty();
        }
    }
}
