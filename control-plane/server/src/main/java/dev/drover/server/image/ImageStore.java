package dev.drover.server.image;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.ImageTable;
import dev.drover.persistence.Inventory;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.server.quota.Budget;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** The images: a row each in the database, and their bytes on every server. */
public final class ImageStore {
    private final Inventory inventory;
    private final ActorSystem<?> system;
    private final ImageFiles files;
    private final ImagePeers peers;

    /**
     * Images, each with its copies.
     *
     * @param servers how many answered
     * @param several the cluster is meant to have several, however many are up
     */
    public record Census(List<ImageView> images, int servers, boolean several) {}

    /**
     * What is asked for with an image's bytes.
     *
     * @param expected their SHA-256
     * @param file they are no disk, and are not looked at
     * @param temporary it goes with the last VM that uses it
     */
    public record Upload(
            String name, boolean shared, @Nullable String expected, boolean file, boolean temporary) {}

    public ImageStore(Path directory, Inventory inventory, ActorSystem<?> system) throws IOException {
        this.inventory = inventory;
        this.system = system;
        files = new ImageFiles(directory, inventory);
        peers = new ImagePeers(files, system);
        new ImageRepair(files, peers, inventory, system).start();
    }

    /**
     * The bytes go to the other servers as they arrive, so that a large image leaves no long silence before the answer. An
     * upload that breaks off or is refused leaves nothing.
     */
    public CompletableFuture<ImageView> add(Upload asked, Budget budget, Source<ByteString, ?> content) {
        // Bytes that are sent again, to mend an image, take no more room.
        return inventory
                .transact(tables -> budget.imageBytes()
                        - tables.images().bytesOf(budget.user())
                        + tables.images()
                                .lock(asked.name(), budget.user())
                                .map(ImageTable.Image::sizeBytes)
                                .orElse(0L))
                .thenCompose(room -> {
                    AtomicLong left = new AtomicLong(room);
                    return store(asked, budget, content.map(bytes -> {
                        if (left.addAndGet(-bytes.size()) < 0) {
                            throw budget.tooManyImages();
                        }
                        return bytes;
                    }));
                });
    }

    private CompletableFuture<ImageView> store(Upload asked, Budget budget, Source<ByteString, ?> content) {
        String expected = asked.expected();
        String upload = UUID.randomUUID().toString();
        return peers.survey(Map.of())
                .thenCompose(servers -> {
                    List<String> others = servers.stream()
                            .map(ImagePeers.Holdings::server)
                            .filter(server -> !server.equals(peers.self()))
                            .toList();
                    var storing = content.runWith(
                            peers.alsoTo(others, upload, expected, files.sink(upload, expected)), system);
                    return storing.first()
                            .thenCompose(stored -> storing.second()
                                    .await(stored.sizeBytes())
                                    .thenCompose(copies -> inventory.transact(tables -> {
                                        tables.images().endUpload(upload);
                                        return register(tables, asked, budget, stored, copies);
                                    })));
                })
                .exceptionallyCompose(failure -> inventory
                        .transact(tables -> tables.images().endUpload(upload))
                        .thenCompose(ended -> sweepEverywhere())
                        .handle((swept, ignored) -> failure)
                        .thenCompose(CompletableFuture::failedFuture));
    }

    /** An image that exists is mended by its own bytes, even on one server. */
    private static ImageView register(
            Inventory.Tables tables,
            Upload asked,
            Budget budget,
            ImageFiles.Stored stored,
            List<ImagePeers.Outcome> others) {
        String name = asked.name();
        String owner = budget.user();
        tables.vms().lock(owner);
        int copies = 1
                + (int) others.stream()
                        .filter(other -> stored.sha256().equals(other.sha256()))
                        .count();
        Checks.require(
                asked.file() || !stored.cutShort(),
                "The image is cut short: some of its data lies beyond the file's end.",
                "Fetch or copy it again.");
        ImageHeader header = asked.file()
                ? new ImageHeader(ImageView.FILE, stored.sizeBytes())
                : ImageHeader.read(stored.start().toArray(), stored.sizeBytes());
        if (tables.images()
                .add(new ImageTable.Image(
                        name,
                        header.format(),
                        stored.sizeBytes(),
                        header.virtualSizeBytes(),
                        stored.sha256(),
                        owner,
                        Instant.now(),
                        asked.shared(),
                        null))) {
            if (tables.images().bytesOf(owner) > budget.imageBytes()) {
                throw budget.tooManyImages();
            }
            if (copies == 1 && (!others.isEmpty() || tables.images().hasSeveralServers())) {
                throw onlyCopy(others).exception();
            }
            if (asked.temporary()) {
                tables.images().makeTemporary(name, owner);
            }
            tables.note(owner, "add-image", name);
        }
        ImageTable.Image named = tables.images().named(name, owner).get(0);
        if (!named.owner().equals(owner)) {
            throw sharedAlready(name, named.owner()).exception();
        } else if (!named.sha256().equals(stored.sha256())) {
            throw nameTaken(name).exception();
        }
        return shown(named).withCopies(copies);
    }

    private static Refusal sharedAlready(String name, String owner) {
        return new Refusal(
                Refusal.Code.ALREADY_EXISTS,
                "A shared image of " + owner + "'s is already named '" + name + "'.",
                "Choose another name, or as an operator run drover image unshare --owner " + owner + ".");
    }

    private static Refusal onlyCopy(List<ImagePeers.Outcome> others) {
        return others.isEmpty()
                ? new Refusal(
                        Refusal.Code.UNAVAILABLE,
                        "No other server is up to keep a second copy, so the image was not added.",
                        "Start another. If the others are gone for good, start this one once with --only-server.")
                : new Refusal(
                        Refusal.Code.UNAVAILABLE,
                        "No other server could keep a second copy, so the image was not added. "
                                + requireNonNullElse(others.get(0).fault(), "Its copy was damaged."),
                        "Read the other servers' logs, and send it again.");
    }

    private CompletableFuture<Void> sweepEverywhere() {
        peers.announceChange();
        return files.sweep();
    }

    /** Asks the servers how many of them have each of these. */
    public CompletableFuture<List<ImageView>> withCopies(List<ImageView> images) {
        return images.isEmpty()
                ? completedFuture(images)
                : survey(images).thenApply(servers -> counted(images, servers));
    }

    public CompletableFuture<Census> census() {
        return inventory
                .transact(tables -> Map.entry(
                        tables.images().all().stream().map(ImageStore::view).toList(),
                        tables.images().hasSeveralServers()))
                .thenCompose(known -> survey(known.getKey())
                        .thenApply(servers -> new Census(
                                counted(known.getKey(), servers),
                                servers.size(),
                                known.getValue() || servers.size() > 1)));
    }

    private CompletableFuture<List<ImagePeers.Holdings>> survey(List<ImageView> images) {
        return peers.survey(images.stream()
                .collect(Collectors.toMap(ImageView::sha256, ImageView::sizeBytes, (size, same) -> size)));
    }

    private static List<ImageView> counted(List<ImageView> images, List<ImagePeers.Holdings> servers) {
        return images.stream()
                .map(image -> image.withCopies((int) servers.stream()
                        .filter(server -> server.checksums().contains(image.sha256()))
                        .count()))
                .toList();
    }

    /** All of that name: the user's own first, and then the one that is shared. */
    public CompletableFuture<List<ImageView>> named(String name, String user) {
        return inventory.transact(tables -> tables.images().named(name, user).stream()
                .map(ImageStore::shown)
                .toList());
    }

    public CompletableFuture<Optional<ImageView>> owned(String name, String owner) {
        return named(name, owner)
                .thenApply(all -> all.stream()
                        .filter(image -> image.owner().equals(owner))
                        .findFirst());
    }

    /** With a user, only their own and those that are shared. */
    public CompletableFuture<List<ImageView>> after(
            String name, String owner, @Nullable String user, Set<String> entries, int limit) {
        return inventory.transact(tables -> tables.images().after(name, owner, user, entries, limit).stream()
                .map(ImageStore::shown)
                .toList());
    }

    /** VMs that were made from it go on using it. */
    public CompletableFuture<ImageView> setShared(
            ImageView image, boolean shared, @Nullable List<String> users, String by) {
        return inventory.transact(tables -> {
            if (tables.images()
                    .lock(image.name(), image.owner())
                    .filter(row -> !tables.images().setShared(row, shared, users))
                    .isPresent()) {
                throw sharedAlready(
                                image.name(),
                                tables.images().named(image.name(), "").get(0).owner())
                        .exception();
            }
            tables.note(by, shared ? "share-image" : "unshare-image", image.name() + " of " + image.owner());
            return image.shared(shared, users);
        });
    }

    /** It cannot be deleted from now on, for as long as the VM has it. */
    public static ImageView hold(ImageTable table, long vm, String user, Set<String> entries, String name) {
        return view(table.hold(name, user, entries, vm)
                .orElseThrow(() -> Refusal.invalid(
                                "There is no image '" + name + "'.",
                                "Add it with drover image add, or see drover image list.")
                        .exception()));
    }

    public CompletableFuture<Void> deleteLapsed() {
        return inventory
                .transact(tables -> {
                    List<ImageTable.Image> lapsed = tables.images().lapsed();
                    lapsed.forEach(tables.images()::delete);
                    return lapsed.isEmpty();
                })
                .thenCompose(none -> none ? completedFuture(null) : sweepEverywhere());
    }

    /** Does nothing if the name has since gone to another image. */
    public CompletableFuture<Void> delete(ImageView image, String by) {
        return inventory
                .transact(tables -> {
                    tables.freeAbandoned();
                    Optional<ImageTable.Image> same = tables.images()
                            .lock(image.name(), image.owner())
                            .filter(row -> shown(row).equals(image));
                    same.flatMap(tables.images()::firstHolder).ifPresent(vm -> {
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
                .thenCompose(deleted -> sweepEverywhere());
    }

    public static Refusal nameTaken(String name) {
        return new Refusal(
                Refusal.Code.ALREADY_EXISTS,
                "Another image is already named '" + name + "'.",
                "Delete it first, or choose another name.");
    }

    public Optional<Path> file(String sha256) {
        return files.file(sha256);
    }

    private static ImageView shown(ImageTable.Image image) {
        return view(image).shared(image.shared(), image.users());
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
