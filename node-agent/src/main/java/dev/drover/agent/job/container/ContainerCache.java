package dev.drover.agent.job.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.host.Account;
import dev.drover.protocol.Sha256;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The images that jobs have fetched from registries. One that anyone may fetch is one file, which every user can read. One
 * that needs a password is a file for each user, which only that user can read or change. Only the jobs' thread calls this.
 */
public final class ContainerCache {
    private static final Logger LOG = LoggerFactory.getLogger(ContainerCache.class);

    private static final String FETCH = "fetch-";

    private record Image(Path file, int owner, long bytes, FileTime used) {}

    private final Path tmpDir;
    private final String prefix;
    private final long mostBytes;

    /** It is in the tmpDir, which every owner can reach. The data directory tells it from another agent's. */
    public ContainerCache(Path tmpDir, Path dataDir, long mostBytes) {
        this.tmpDir = tmpDir;
        this.mostBytes = mostBytes;
        prefix = "drover-containers-" + digest(dataDir.toString()).substring(0, 12) + "-";
    }

    Path fileFor(String owner, String image) throws IOException {
        return directory().resolve(digest(owner + "\0" + image));
    }

    Path publicFileFor(String image) throws IOException {
        return fileFor("", image);
    }

    /** The job's supervisor makes it, and removes it. */
    Path newFetchDir() throws IOException {
        return directory().resolve(FETCH + UUID.randomUUID());
    }

    /** Anyone can take a name in the tmpDir, so this one ends at random and is known by its owner. */
    private Path directory() throws IOException {
        try (DirectoryStream<Path> named = Files.newDirectoryStream(tmpDir, prefix + "*")) {
            for (Path found : named) {
                if (Files.isDirectory(found, LinkOption.NOFOLLOW_LINKS)
                        && ownerOf(found) == Account.current().uid()) {
                    return found;
                }
            }
        }
        return Files.setPosixFilePermissions(
                Files.createTempDirectory(tmpDir, prefix), PosixFilePermissions.fromString("rwx--x--x"));
    }

    /** Drops images that no job uses until the rest of those fit. The user with the most loses the one used longest ago. */
    public void trim(Set<String> inUse) {
        try (Stream<Path> files = Files.list(directory())) {
            List<Image> idle = new ArrayList<>();
            for (Path file : files.filter(each -> !inUse.contains(each.toString())
                            && !each.getFileName().toString().startsWith(FETCH))
                    .toList()) {
                // The supervisor gives an image this bit once it is whole.
                if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OWNER_EXECUTE)
                        && Files.size(file) <= mostBytes) {
                    idle.add(new Image(file, ownerOf(file), Files.size(file), Files.getLastModifiedTime(file)));
                } else {
                    Files.delete(file);
                }
            }
            while (idle.stream().mapToLong(Image::bytes).sum() > mostBytes) {
                Map<Integer, Long> held = idle.stream()
                        .collect(Collectors.groupingBy(Image::owner, Collectors.summingLong(Image::bytes)));
                Image dropped = Collections.min(
                        idle,
                        Comparator.comparing((Image image) -> -held.getOrDefault(image.owner(), 0L))
                                .thenComparing(Image::used));
                Files.delete(dropped.file());
                idle.remove(dropped);
            }
        } catch (IOException e) {
            LOG.warn("Cannot trim the cache of containers: {}", e.toString());
        }
    }

    private static int ownerOf(Path file) throws IOException {
        return (int) Files.getAttribute(file, "unix:uid", LinkOption.NOFOLLOW_LINKS);
    }

    private static String digest(String text) {
        return HexFormat.of().formatHex(Sha256.digest().digest(text.getBytes(UTF_8)));
    }
}
