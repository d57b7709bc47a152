package dev.drover.server.image;

import dev.drover.persistence.ImageTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.ImageView;
import dev.drover.server.auth.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.FileIO;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The images: a row each in the database, and their bytes in a directory, named by checksum. */
public final class ImageStore {
    private static final Logger LOG = LoggerFactory.getLogger(ImageStore.class);
    private static final Pattern CHECKSUM = Pattern.compile("[0-9a-f]{64}");

    private final Path directory;
    private final ImageTable table;
    private final ActorSystem<?> system;

    /** One change at a time, so that a sweep cannot take a file whose row is about to be written. */
    private final Executor changes = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new ArrayBlockingQueue<>(1000), task -> new Thread(task, "images"));

    /** Clears away what an upload or a delete left when the last server died. */
    public ImageStore(Path directory, ImageTable table, ActorSystem<?> system) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.table = table;
        this.system = system;
        remove(name -> name.startsWith("upload-"));
    }

    /** An upload that breaks off, or is refused, leaves nothing. */
    public CompletableFuture<ImageView> add(String name, String owner, Source<ByteString, ?> content) {
        Path upload = directory.resolve("upload-" + UUID.randomUUID());
        MessageDigest digest = Sha256.digest();
        return content.map(bytes -> {
                    digest.update(bytes.asByteBuffer());
                    return bytes;
                })
                .runWith(FileIO.toPath(upload), system)
                .toCompletableFuture()
                .handleAsync(
                        (written, failure) -> {
                            try {
                                if (failure != null) {
                                    throw brokenOff(failure);
                                }
                                return register(
                                        name, owner, upload, HexFormat.of().formatHex(digest.digest()));
                            } catch (IOException e) {
                                throw brokenOff(e);
                            } finally {
                                discard(upload);
                            }
                        },
                        changes);
    }

    public CompletableFuture<List<ImageView>> named(Collection<String> names) {
        return table.named(names).thenApply(ImageStore::views);
    }

    public CompletableFuture<List<ImageView>> after(String name, int limit) {
        return table.after(name, limit).thenApply(ImageStore::views);
    }

    public CompletableFuture<Void> delete(ImageView image) {
        return table.delete(image.name()).thenRunAsync(() -> removeIfUnused(image.sha256()), changes);
    }

    public Optional<Path> file(String sha256) {
        return CHECKSUM.matcher(sha256).matches()
                ? Optional.of(directory.resolve(sha256)).filter(Files::exists)
                : Optional.empty();
    }

    private ImageView register(String name, String owner, Path upload, String sha256) throws IOException {
        long size = Files.size(upload);
        ImageHeader header;
        try (InputStream in = Files.newInputStream(upload)) {
            header = ImageHeader.read(in.readNBytes(ImageHeader.BYTES), size);
        }
        sync(upload);
        Files.move(upload, directory.resolve(sha256), StandardCopyOption.ATOMIC_MOVE);
        sync(directory);
        ImageTable.Image holder = table.add(new ImageTable.Image(
                        name, header.format(), size, header.virtualSizeBytes(), sha256, owner, Instant.now()))
                .join();
        if (!holder.sha256().equals(sha256)) {
            removeIfUnused(sha256);
            throw new Refusal(
                            Refusal.Code.ALREADY_EXISTS,
                            "Another image is already named '" + name + "'.",
                            "Delete it first, or choose another name.")
                    .exception();
        }
        return view(holder);
    }

    private void removeIfUnused(String sha256) {
        if (!table.checksums().join().contains(sha256)) {
            discard(directory.resolve(sha256));
        }
    }

    private void remove(Predicate<String> unwanted) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            files.filter(file -> unwanted.test(file.getFileName().toString())).forEach(ImageStore::discard);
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

    private static List<ImageView> views(List<ImageTable.Image> images) {
        return images.stream().map(ImageStore::view).toList();
    }

    private static ImageView view(ImageTable.Image image) {
        return new ImageView(
                image.name(),
                image.format(),
                image.sizeBytes(),
                image.virtualSizeBytes(),
                image.sha256(),
                image.owner(),
                image.addedAt());
    }
}
