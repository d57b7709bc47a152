package dev.drover.server.image;

import dev.drover.persistence.ImageTable;
import dev.drover.persistence.Inventory;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.VmSpec;
import dev.drover.server.auth.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.FileIO;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The images: a row each in the database, and their bytes in a directory, named by checksum. */
public final class ImageStore {
    private static final Logger LOG = LoggerFactory.getLogger(ImageStore.class);
    private static final Pattern CHECKSUM = Pattern.compile("[0-9a-f]{64}");

    /** No upload takes the last of the disk, which a private database shares. */
    private static final long RESERVE_BYTES = 256 << 20;

    private static final Duration BETWEEN_SWEEPS = Duration.ofMinutes(10);

    private final Path directory;
    private final Inventory inventory;
    private final ActorSystem<?> system;

    /** One change at a time, so that a sweep cannot take a file whose row is about to be written. */
    private final Executor changes = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new ArrayBlockingQueue<>(1000), task -> new Thread(task, "images"));

    /** Clears away what an upload or a delete left when the last server died. */
    public ImageStore(Path directory, Inventory inventory, ActorSystem<?> system) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.inventory = inventory;
        this.system = system;
        names().stream()
                .filter(name -> name.startsWith("upload-"))
                .map(directory::resolve)
                .forEach(ImageStore::discard);
        // An image may be deleted through any server, and this one may have been down just then.
        system.scheduler()
                .scheduleWithFixedDelay(
                        Duration.ZERO, BETWEEN_SWEEPS, () -> changes.execute(this::sweep), system.executionContext());
    }

    /** An upload that breaks off, is refused or does not have the expected checksum leaves nothing. */
    public CompletableFuture<ImageView> add(
            String name, String owner, @Nullable String expected, Source<ByteString, ?> content) {
        Path upload = directory.resolve("upload-" + UUID.randomUUID());
        MessageDigest digest = Sha256.digest();
        AtomicLong unchecked = new AtomicLong(RESERVE_BYTES);
        return content.map(bytes -> {
                    digest.update(bytes.asByteBuffer());
                    if (unchecked.addAndGet(bytes.size()) > RESERVE_BYTES / 16) {
                        unchecked.set(0);
                        requireRoom();
                    }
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
                                        name,
                                        owner,
                                        upload,
                                        verified(HexFormat.of().formatHex(digest.digest()), expected));
                            } catch (IOException e) {
                                throw brokenOff(e);
                            } finally {
                                discard(upload);
                            }
                        },
                        changes);
    }

    public CompletableFuture<Optional<ImageView>> named(String name) {
        return inventory.transact(tables -> tables.images().named(name).map(ImageStore::view));
    }

    public CompletableFuture<List<ImageView>> after(String name, int limit) {
        return inventory.transact(tables -> tables.images().after(name, limit).stream()
                .map(ImageStore::view)
                .toList());
    }

    /** The images of a new VM's disks, which cannot be deleted from now on until it is. */
    public static List<ImageView> hold(ImageTable table, long vm, List<VmSpec.DiskSpec> disks) {
        Map<String, ImageView> held = new TreeMap<>();
        for (VmSpec.DiskSpec disk : disks) {
            String name = disk.image();
            if (name == null) {
                continue;
            }
            ImageView image = view(table.hold(name, vm)
                    .orElseThrow(() -> Refusal.invalid(
                                    "There is no image '" + name + "'.",
                                    "Add it with drover image add, or see drover image list.")
                            .exception()));
            if (disk.sizeBytes() != null && disk.sizeBytes() < image.virtualSizeBytes()) {
                throw Refusal.invalid(
                                "disks.sizeBytes is smaller than the image '" + name + "'.",
                                "Give at least " + image.virtualSizeBytes() + ".")
                        .exception();
            }
            held.put(name, image);
        }
        return List.copyOf(held.values());
    }

    /** Does nothing if the name has since gone to another image. */
    public CompletableFuture<Void> delete(ImageView image, String by) {
        return inventory
                .transact(tables -> {
                    tables.freeAbandoned();
                    Optional<ImageTable.Image> same = tables.images()
                            .lock(image.name())
                            .filter(row -> view(row).equals(image));
                    tables.images().firstHolder(image.name()).ifPresent(vm -> {
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "The image '" + image.name() + "' is in use by VM " + vm + ".",
                                        "Delete the VMs that use it first.")
                                .exception();
                    });
                    same.ifPresent(row -> {
                        tables.images().delete(row);
                        tables.note(by, "delete-image", row.name());
                    });
                    return same;
                })
                .thenRunAsync(this::sweep, changes);
    }

    public static Refusal nameTaken(String name) {
        return new Refusal(
                Refusal.Code.ALREADY_EXISTS,
                "Another image is already named '" + name + "'.",
                "Delete it first, or choose another name.");
    }

    private void requireRoom() throws IOException {
        if (directory.toFile().getUsableSpace() < RESERVE_BYTES) {
            throw new IOException("less than " + Sizes.format(RESERVE_BYTES) + " would be left");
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
        // So that the file is swept away if its row is never written.
        inventory.transact(tables -> tables.images().disown(sha256)).join();
        Files.move(upload, directory.resolve(sha256), StandardCopyOption.ATOMIC_MOVE);
        sync(directory);
        ImageTable.Image image = new ImageTable.Image(
                name, header.format(), size, header.virtualSizeBytes(), sha256, owner, Instant.now());
        Optional<ImageView> same = inventory
                .transact(tables -> {
                    if (tables.images().add(image)) {
                        tables.note(owner, "add-image", name);
                    }
                    return tables.images()
                            .named(name)
                            .filter(row -> row.sha256().equals(sha256))
                            .map(ImageStore::view);
                })
                .join();
        if (same.isEmpty()) {
            sweep();
        }
        return same.orElseThrow(() -> nameTaken(name).exception());
    }

    private void sweep() {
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
