package dev.drover.persistence.postgres;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.DatabaseAddress;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jdbi.v3.core.Jdbi;

/** Copies the private database into a newer PostgreSQL. The old one is only read, and stays in use until the copy is seen to be whole. */
record MajorUpgrade(Path directory, PrivatePostgres from, PrivatePostgres to) {
    static final String NEW = "data.new";
    private static final String WHOLE = "data.whole";
    private static final String DUMP = "dump";
    private static final long LONGEST_HOURS = 24;

    String run() throws IOException, InterruptedException {
        Path kept = directory.resolve("data." + from.version());
        if (Files.exists(kept)) {
            throw new CannotStartException(
                    kept + " is left from an earlier upgrade.", "Move it away or delete it, and run this again.");
        }
        try {
            discardDrafts();
            copy();
        } catch (IOException | RuntimeException e) {
            discardDrafts();
            throw e;
        } finally {
            from.stop();
        }
        Files.move(directory.resolve(NEW), directory.resolve(WHOLE), StandardCopyOption.ATOMIC_MOVE);
        Files.move(directory.resolve(PrivatePostgres.DATA), kept, StandardCopyOption.ATOMIC_MOVE);
        finish(directory);
        return "The database has moved from PostgreSQL " + from.version() + " to " + to.version()
                + ". Start the server. The old copy is " + kept + ": delete it once you are content.";
    }

    /** The old database is renamed only when the new one is whole, so this also mends a crash between the two renames. */
    static void finish(Path directory) throws IOException {
        if (Files.exists(directory.resolve(WHOLE)) && Files.notExists(directory.resolve(PrivatePostgres.DATA))) {
            Files.move(
                    directory.resolve(WHOLE), directory.resolve(PrivatePostgres.DATA), StandardCopyOption.ATOMIC_MOVE);
            PrivatePostgres.sync(directory);
        }
    }

    private void copy() throws IOException, InterruptedException {
        to.launcher()
                .handOver(Files.createDirectory(
                        directory.resolve(DUMP),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))));
        String dump = Launcher.HOME + "/" + DUMP + "/all";
        DatabaseAddress old = from.ensureRunning();
        Map<String, Long> before = counts(old);
        runOn(old, "pg_dump", "--format=custom", "--compress=1", "--file=" + dump);
        from.stop();

        DatabaseAddress fresh = to.ensureRunning();
        runOn(fresh, "pg_restore", "--dbname=postgres", "--single-transaction", dump);
        runOn(fresh, "vacuumdb", "--analyze-only");
        if (!counts(fresh).equals(before)) {
            throw new CannotStartException(
                    "The copy does not have the rows of the original, which stays in use.",
                    "Make sure that nothing else uses the database, and run this again.");
        }
        to.stop();
        remove(DUMP);
    }

    private void runOn(DatabaseAddress database, String program, String... arguments)
            throws IOException, InterruptedException {
        String port = Integer.toString(URI.create(database.toString()).getPort());
        Process process = to.launcher()
                .start(
                        Map.of(
                                "PGHOST",
                                "127.0.0.1",
                                "PGPORT",
                                port,
                                "PGDATABASE",
                                "postgres",
                                "PGUSER",
                                database.user(),
                                "PGPASSWORD",
                                database.password()),
                        program,
                        arguments);
        if (!process.waitFor(LONGEST_HOURS, TimeUnit.HOURS) || process.exitValue() != 0) {
            process.destroyForcibly();
            throw to.failure("stays as it was, since " + program + " failed");
        }
    }

    /** Each table's rows, and each sequence's last value. */
    private static Map<String, Long> counts(DatabaseAddress database) {
        return Jdbi.create(database::connect).withHandle(handle -> {
            Map<String, Long> counts = new TreeMap<>();
            handle.select("""
                SELECT tablename, format('SELECT count(*) FROM %I', tablename) FROM pg_tables WHERE schemaname = 'public'
                UNION SELECT sequencename, format('SELECT last_value FROM %I', sequencename) FROM pg_sequences WHERE schemaname = 'public'""")
                    .map((row, context) -> Map.entry(row.getString(1), row.getString(2)))
                    .list()
                    .forEach(query -> counts.put(
                            query.getKey(),
                            handle.select(query.getValue()).mapTo(Long.class).one()));
            return counts;
        });
    }

    private void discardDrafts() throws IOException, InterruptedException {
        to.stop();
        remove(NEW);
        remove(WHOLE);
        remove(DUMP);
    }

    private void remove(String name) throws IOException {
        if (Files.exists(directory.resolve(name))) {
            try (Stream<Path> files = Files.walk(directory.resolve(name))) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }
}
