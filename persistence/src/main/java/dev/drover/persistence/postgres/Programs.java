package dev.drover.persistence.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.CannotStartException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the PostgreSQL programs that the operating system's packages installed. */
final class Programs {
    private static final String SETTING = "DROVER_POSTGRES_BIN";
    private static final int OLDEST = 13;
    private static final int NEWEST_SOUGHT = 40;

    private Programs() {}

    /** The directory of the programs for a major version, or of the newest if there is no data yet. */
    static Path find(OptionalInt version) {
        String chosen = System.getenv(SETTING);
        Stream<String> packaged = (version.isPresent()
                        ? version.stream()
                        : IntStream.iterate(NEWEST_SOUGHT, major -> major >= OLDEST, major -> major - 1))
                .boxed()
                .flatMap(major -> Stream.of("/usr/lib/postgresql/" + major + "/bin", "/usr/pgsql-" + major + "/bin"));
        Stream<String> onPath =
                Arrays.stream(requireNonNullElse(System.getenv("PATH"), "").split(":"));
        return (chosen == null ? Stream.concat(packaged, onPath) : Stream.of(chosen))
                .map(directory -> Path.of(directory).toAbsolutePath())
                .filter(directory -> Files.isExecutable(directory.resolve("initdb"))
                        && Files.isExecutable(directory.resolve("postgres")))
                .findFirst()
                .orElseThrow(() -> new CannotStartException(
                        "The server programs of PostgreSQL" + (version.isPresent() ? " " + version.getAsInt() : "")
                                + " were not found.",
                        "Install them (apt-get install postgresql), set " + SETTING
                                + " to their directory, or give --database-url."));
    }
}
