package dev.drover.agent.lease;

import dev.drover.agent.sanlock.HostPlace;
import dev.drover.agent.work.StateFiles;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The agent's files on lockspaces and leases. What it is to be a member of outlasts a power cut. What it has joined and holds
 * means nothing after a reboot, so that is kept under the boot's id, and never waits for the disk.
 */
final class LeaseStore {
    static final int VERSION = 1;

    /** @param join absent after a leave */
    record Wanted(int version, String lockspace, long serial, LockspaceOrder.@Nullable Join join) {}

    /** Written before the fence hears of the generation, and removed after it has let go. */
    record Joined(int version, LockspaceOrder.Join join, String hostName, long generation) {
        HostPlace place() {
            return LeaseStore.place(join, hostName);
        }
    }

    /** @param version the lease's; 0 while it is not known to be held */
    record Part(LeaseUse use, long generation, long version) {}

    /**
     * Written before each try for a lease, so that whatever came of the try can be released.
     *
     * @param held all of the parts are, and no release has begun
     * @param demanded the versions that the leases must still have
     */
    record Claim(
            int version,
            String key,
            Attempt attempt,
            List<Part> parts,
            boolean held,
            Map<String, Long> demanded,
            @Nullable Holder holder) {}

    private final Path directory;
    private final Path wantedMemberships;
    private final Path joined;
    private final Path claims;

    LeaseStore(Path directory) throws IOException {
        this.directory = Files.createDirectories(directory);
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
        Path boot = directory.resolve("boot-"
                + Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip());
        wantedMemberships = Files.createDirectories(directory.resolve("lockspaces"));
        joined = Files.createDirectories(boot.resolve("joined"));
        claims = Files.createDirectories(boot.resolve("held"));
        try (Stream<Path> all = Files.walk(directory)) {
            for (Path file : all.sorted(Comparator.reverseOrder()).toList()) {
                if (directory.relativize(file).toString().startsWith("boot-") && !file.startsWith(boot)) {
                    Files.delete(file);
                }
            }
        }
    }

    static HostPlace place(LockspaceOrder.Join join, String hostName) {
        return new HostPlace(
                join.lockspace(),
                join.area(),
                join.hostId(),
                hostName,
                join.ioTimeoutSeconds(),
                join.watchdogSeconds());
    }

    Path directory() {
        return directory;
    }

    List<Wanted> wantedMemberships() throws IOException {
        return load(wantedMemberships, Wanted.class);
    }

    List<Joined> joined() throws IOException {
        return load(joined, Joined.class);
    }

    List<Claim> claims() throws IOException {
        return load(claims, Claim.class);
    }

    void save(Wanted wanted) throws IOException {
        StateFiles.write(file(wantedMemberships, wanted.lockspace()), wanted);
        AtomicFiles.sync(directory);
    }

    void save(Joined generation) throws IOException {
        note(file(joined, generation.join().lockspace()), generation);
    }

    void save(Claim claim) throws IOException {
        note(file(claims, claim.key()), claim);
    }

    void dropWanted(String lockspace) throws IOException {
        Files.deleteIfExists(file(wantedMemberships, lockspace));
    }

    void dropJoined(String lockspace) throws IOException {
        Files.deleteIfExists(file(joined, lockspace));
    }

    void dropClaim(String key) throws IOException {
        Files.deleteIfExists(file(claims, key));
    }

    private static Path file(Path parent, String name) {
        return parent.resolve(name + ".json");
    }

    private static void note(Path file, Object state) throws IOException {
        Path draft = Files.writeString(file.resolveSibling(file.getFileName() + ".new"), Json.write(state));
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private static <T> List<T> load(Path parent, Class<T> type) throws IOException {
        List<T> found = new ArrayList<>();
        try (Stream<Path> files = Files.list(parent)) {
            for (Path file : files.sorted().toList()) {
                if (file.toString().endsWith(".json")) {
                    StateFiles.read(file, VERSION, type).ifPresent(found::add);
                } else {
                    Files.delete(file);
                }
            }
        }
        return found;
    }
}
