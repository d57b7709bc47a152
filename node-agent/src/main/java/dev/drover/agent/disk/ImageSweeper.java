package dev.drover.agent.disk;

import dev.drover.agent.work.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Removes the images that have backed no disk for a while, and dead agents' downloads. Other hosts may be cloning meanwhile,
 * and there is no lock: a cloner notes its use before it looks for the image, and this sets the image aside before it looks
 * for uses once more, so one of the two always sees the other.
 */
public final class ImageSweeper {
    private static final String ASIDE = ".unused";

    private final String hostTag;
    private final String draftPrefix;
    private final Duration patience;
    private final Map<Path, Instant> unusedSince = new ConcurrentHashMap<>();

    public ImageSweeper(String hostTag, Duration patience) {
        this.hostTag = hostTag;
        this.draftPrefix = hostTag + "-" + UUID.randomUUID() + "-";
        this.patience = patience;
    }

    /** What the names of this run's downloads begin with. */
    public String draftPrefix() {
        return draftPrefix;
    }

    public void sweep(Datastore store, Instant now) throws IOException {
        Set<String> used = store.imagesInUse();
        List<Path> unused = Directories.list(store.images(), "[0-9a-f]".repeat(64)).stream()
                .filter(image -> !used.contains(name(image)))
                .toList();
        unusedSince.keySet().removeIf(image -> image.startsWith(store.images()) && !unused.contains(image));
        for (Path image : unused) {
            if (!now.isBefore(unusedSince.computeIfAbsent(image, first -> now).plus(patience))) {
                unusedSince.remove(image);
                Files.move(image, image.resolveSibling(name(image) + ASIDE), StandardCopyOption.ATOMIC_MOVE);
            }
        }
        settleThoseAside(store);
        for (Path draft : Directories.list(store.images(), "*.part")) {
            if (name(draft).startsWith(hostTag)
                    ? !name(draft).startsWith(draftPrefix)
                    : Files.getLastModifiedTime(draft)
                            .toInstant()
                            .plus(patience)
                            .isBefore(now)) {
                Files.deleteIfExists(draft);
            }
        }
    }

    private static void settleThoseAside(Datastore store) throws IOException {
        List<Path> aside = Directories.list(store.images(), "*" + ASIDE);
        Set<String> used = aside.isEmpty() ? Set.of() : store.imagesInUse();
        for (Path image : aside) {
            String sha256 = name(image).replace(ASIDE, "");
            if (used.contains(sha256)) {
                Directories.publish(image, store.image(sha256));
            } else {
                Files.deleteIfExists(image);
            }
        }
    }

    private static String name(Path file) {
        return file.getFileName().toString();
    }
}
