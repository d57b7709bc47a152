package dev.drover.server.image;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.server.quota.ServerDisk;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pekko.stream.javadsl.FileIO;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This server's copies of the images' bytes: a directory of files that are named by checksum. */
final class ImageFiles {
    private static final Logger LOG = LoggerFactory.getLogger(ImageFiles.class);
    private static final Pattern CHECKSUM = Pattern.compile("[0-9a-f]{64}");
    private static final long BYTES_BETWEEN_CHECKS = 16 << 20;

    private final Path directory;
    private final Inventory inventory;

    /** One change at a time, so that a sweep cannot take a file that an upload has just put in place. */
    private final Executor changes = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new ArrayBlockingQueue<>(1000), task -> new Thread(task, "images"));

    record Stored(String sha256, long sizeBytes, ByteString start, boolean cutShort) {}

    /** Clears away what an upload left when the last server died. */
    ImageFiles(Path directory, Inventory inventory) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.inventory = inventory;
        names().stream()
                .filter(name -> name.startsWith("upload-"))
                .map(directory::resolve)
                .forEach(ImageFiles::discard);
    }

    /** Stores an upload durably. One that breaks off or does not have the expected checksum leaves nothing. */
    Sink<ByteString, CompletableFuture<Stored>> sink(String upload, @Nullable String expected) {
        Path draft = directory.resolve("upload-" + upload);
        MessageDigest digest = Sha256.digest();
        AtomicLong unchecked = new AtomicLong(BYTES_BETWEEN_CHECKS);
        return Flow.of(ByteString.class)
                .map(bytes -> {
                    digest.update(bytes.asByteBuffer());
                    if (unchecked.addAndGet(bytes.size()) > BYTES_BETWEEN_CHECKS) {
                        unchecked.set(0);
                        requireRoom();
                    }
                    return bytes;
                })
                .toMat(FileIO.toPath(draft), Keep.right())
                .mapMaterializedValue(writing -> writing.toCompletableFuture()
                        .handleAsync(
                                (written, failure) -> {
                                    try {
                                        if (failure != null) {
                                            throw brokenOff(failure);
                                        }
                                        return publish(
                                                upload,
                                                draft,
                                                verified(HexFormat.of().formatHex(digest.digest()), expected));
                                    } catch (IOException e) {
                                        throw brokenOff(e);
                                    } finally {
                                        discard(draft);
                                    }
                                },
                                changes));
    }

    Optional<Path> file(String sha256) {
        return CHECKSUM.matcher(sha256).matches()
                ? Optional.of(directory.resolve(sha256)).filter(Files::exists)
                : Optional.empty();
    }

    /** Those of the checksums whose files are here, with the size that each should have. */
    Set<String> present(Map<String, Long> sizes) {
        return sizes.entrySet().stream()
                .filter(image -> file(image.getKey())
                        .filter(file -> file.toFile().length() == image.getValue())
                        .isPresent())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** Every upload and every repair begins with a survey, which calls this in case the directory was removed. */
    void makeDirectory() {
        try {
            Files.createDirectories(directory);
        } catch (IOException e) {
            LOG.warn("Could not make {}: {}", directory, e.toString());
        }
    }

    long roomBytes() {
        return new ServerDisk(directory, false).roomBytes();
    }

    /** It is kept under another name, since it may be all that is left of the image. */
    void setAsideDamaged(String sha256) {
        Path aside = directory.resolve(sha256 + ".damaged");
        LOG.error("The bytes of an image do not have their checksum, and are moved to {}", aside);
        try {
            Files.move(directory.resolve(sha256), aside, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Removes the files of deleted images and of refused uploads. */
    CompletableFuture<Void> sweep() {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        List<String> here = names();
                        if (!here.isEmpty()) {
                            inventory
                                    .transact(tables -> tables.images().disowned(here))
                                    .join()
                                    .forEach(sha256 -> discard(directory.resolve(sha256)));
                        }
                    } catch (IOException | CompletionException e) {
                        LOG.warn("Could not remove the files of deleted images, and will try again: {}", e.toString());
                    }
                },
                changes);
    }

    private Stored publish(String upload, Path draft, String sha256) throws IOException {
        long size = Files.size(draft);
        ByteString start;
        try (InputStream in = Files.newInputStream(draft)) {
            start = ByteString.fromArrayUnsafe(in.readNBytes(ImageHeader.BYTES));
        }
        boolean cutShort = Qcow2Tables.isCutShort(draft);
        sync(draft);
        inventory
                .transact(tables -> tables.images().beginUpload(upload, sha256))
                .join();
        Files.move(draft, directory.resolve(sha256), StandardCopyOption.ATOMIC_MOVE);
        sync(directory);
        return new Stored(sha256, size, start, cutShort);
    }

    private void requireRoom() throws IOException {
        if (roomBytes() < 0) {
            throw new IOException(
                    "less than " + Sizes.format(new ServerDisk(directory, false).floorBytes()) + " would be left");
        }
    }

    private static String verified(String sha256, @Nullable String expected) {
        if (expected != null && !expected.equalsIgnoreCase(sha256)) {
            throw Refusal.invalid(
                            "What arrived has the SHA-256 " + sha256 + ", not " + Checks.shortened(expected) + ".",
                            "Check the file, and send it again.")
                    .exception();
        }
        return sha256;
    }

    private List<String> names() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }

    private static void discard(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            LOG.warn("Could not remove {}: {}", file, e.toString());
        }
    }

    private static RefusedException brokenOff(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        if (root instanceof RefusedException refused) {
            return refused;
        }
        Refusal refusal = root instanceof IOException
                ? new Refusal(
                        Refusal.Code.NO_SPACE,
                        "The server could not store the image: " + root.getMessage() + ".",
                        "Make room in its data directory.")
                : Refusal.invalid("The upload broke off.", "Send it again.");
        return refusal.exception();
    }

    private static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }
}
