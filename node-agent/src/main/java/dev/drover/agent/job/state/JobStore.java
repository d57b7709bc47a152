package dev.drover.agent.job.state;

import dev.drover.agent.work.StateFiles;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The jobs' state on disk. The supervisor knows this layout too. */
public final class JobStore {
    private static final int VERSION = 1;

    private record StoredTombstones(int version, Map<Integer, Long> claims) {}

    private record StoredCgroups(int version, Set<String> directories) {}

    private final Path directory;

    public JobStore(Path directory) throws IOException {
        this.directory = directory;
        Files.createDirectories(directory);
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
        for (String part : List.of("records", "control", "logs", "sessions", "transfer")) {
            Files.createDirectories(directory.resolve(part));
        }
        AtomicFiles.sync(directory);
        AtomicFiles.sync(directory.resolve(".."));
    }

    public static String name(Attempt attempt) {
        return attempt.workload().id() + "-" + attempt.number();
    }

    /** Relative to the store. */
    public static String log(String name) {
        return "logs/" + name + ".log";
    }

    public static String inputs(String name) {
        return "transfer/" + name + ".in";
    }

    public static String outputs(String name) {
        return "transfer/" + name + ".out";
    }

    public Path directory() {
        return directory;
    }

    private Path record(String name) {
        return directory.resolve("records").resolve(name);
    }

    private Path retired(String name) {
        return directory.resolve("logs").resolve(name + ".job");
    }

    /** Reads the records one at a time, since each may hold a large script. It removes what a crash left half written, and the inputs that no record names. */
    public void load(Consumer<JobRecord> reader) throws IOException {
        Set<Path> named = new HashSet<>();
        try (Stream<Path> files = Files.list(directory.resolve("records"))) {
            for (Path file : files.toList()) {
                JobRecord record = JobRecord.read(file);
                if (record.namesAttempt() && file.equals(record(name(record.attempt())))) {
                    record.all("inputArchive").forEach(archive -> named.add(directory.resolve(archive)));
                    reader.accept(record);
                } else {
                    Files.delete(file);
                }
            }
        }

        try (Stream<Path> archives = Files.list(directory.resolve("transfer"))) {
            for (Path archive : archives.filter(
                            file -> !named.contains(file) && !file.toString().endsWith(".out"))
                    .toList()) {
                Files.delete(archive);
            }
        }
    }

    public JobRecord read(String name) throws IOException {
        return JobRecord.read(record(name));
    }

    /** Also finds the record of a forgotten job, if that says where its output is. */
    public Optional<JobRecord> find(String name) throws IOException {
        try {
            return Optional.of(read(name));
        } catch (NoSuchFileException e) {
            return Files.exists(retired(name)) ? Optional.of(JobRecord.read(retired(name))) : Optional.empty();
        }
    }

    /** Not synced: the supervisor does that before it launches, so that many jobs wait for the disk at once. */
    public void create(JobRecord plan) throws IOException {
        Files.write(record(name(plan.attempt())), plan.bytes(), StandardOpenOption.CREATE_NEW);
    }

    public void replace(JobRecord record) throws IOException {
        AtomicFiles.write(record(name(record.attempt())), record.bytes());
    }

    public void delete(String name) throws IOException {
        Files.deleteIfExists(record(name));
    }

    /** Keeps only what {@code job logs} needs, dated by the job's end. Its tombstone must be on disk. */
    public void retire(String name) throws IOException {
        JobRecord record = read(name);
        Path log = directory.resolve(log(name));
        if (!record.has("stdout")) {
            if (!Files.exists(log)) {
                Files.createFile(log);
            }
            Files.setLastModifiedTime(log, Files.getLastModifiedTime(record(name)));
        }
        if (record.has("stdout") || record.has("stderr")) {
            Files.move(record(name), retired(name), StandardCopyOption.ATOMIC_MOVE);
        } else {
            delete(name);
        }
    }

    /** False once the attempt has been forgotten. */
    public boolean hasRecord(String name) {
        return Files.exists(record(name));
    }

    /** Those that a forgotten attempt may have. */
    public List<Path> logFiles(String name) {
        return List.of(directory.resolve(log(name)), retired(name));
    }

    public Tombstones tombstones() throws IOException {
        return StateFiles.read(directory.resolve("tombstones.json"), VERSION, StoredTombstones.class)
                .map(stored -> new Tombstones(stored.claims()))
                .orElse(Tombstones.NONE);
    }

    public void save(Tombstones tombstones) throws IOException {
        StateFiles.write(directory.resolve("tombstones.json"), new StoredTombstones(VERSION, tombstones.claims()));
    }

    /**
     * Removes the empty cgroups that this agent ever made for its jobs, other than those to keep. It remembers them
     * because it may be started from another cgroup each time.
     */
    public void keepOnlyCgroups(Set<Path> keep) throws IOException {
        Path file = directory.resolve("cgroups.json");
        Set<String> before = StateFiles.read(file, VERSION, StoredCgroups.class)
                .map(StoredCgroups::directories)
                .orElse(Set.of());
        Set<String> after = new TreeSet<>();
        keep.forEach(cgroup -> after.add(cgroup.toString()));
        for (String cgroup : before) {
            try {
                if (!after.contains(cgroup)) {
                    Files.deleteIfExists(Path.of(cgroup));
                }
            } catch (IOException stillInUse) {
                after.add(cgroup);
            }
        }
        if (!after.equals(before)) {
            StateFiles.write(file, new StoredCgroups(VERSION, after));
        }
    }
}
