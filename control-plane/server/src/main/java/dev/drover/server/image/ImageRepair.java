package dev.drover.server.image;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.Sha256;
import dev.drover.server.runtime.SerialTask;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.FileIO;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives each server the images that it lacks, and removes this one's files of images that are gone. */
final class ImageRepair {
    private static final Logger LOG = LoggerFactory.getLogger(ImageRepair.class);
    /** Nothing announces a lost file, or a disk that has room again. */
    private static final Duration PERIOD = Duration.ofSeconds(30);

    private static final int CHUNK_BYTES = 128 << 10;

    private final ImageFiles files;
    private final ImagePeers peers;
    private final Inventory inventory;
    private final ActorSystem<?> system;

    ImageRepair(ImageFiles files, ImagePeers peers, Inventory inventory, ActorSystem<?> system) {
        this.files = files;
        this.peers = peers;
        this.inventory = inventory;
        this.system = system;
    }

    void start() {
        SerialTask check = new SerialTask(
                this::run,
                failure -> LOG.warn("Could not check the images' copies, and will try again: {}", failure.toString()));
        peers.listen(check::request);
        system.scheduler().scheduleWithFixedDelay(Duration.ZERO, PERIOD, check::request, system.executionContext());
    }

    private CompletableFuture<?> run() {
        return files.sweep()
                .thenCompose(
                        swept -> inventory.transact(tables -> tables.images().all()))
                .thenCompose(images -> {
                    Map<String, Long> sizes = new TreeMap<>();
                    images.forEach(image -> sizes.put(image.sha256(), image.sizeBytes()));
                    return peers.survey(sizes)
                            .thenCompose(servers ->
                                    servers.size() == 1 ? completedFuture(Done.done()) : repair(sizes, servers));
                });
    }

    private CompletableFuture<Done> repair(Map<String, Long> sizes, List<ImagePeers.Holdings> servers) {
        return inventory
                .transact(tables -> tables.images().setSeveralServers(true))
                .thenCompose(noted -> Source.from(sizes.entrySet())
                        .mapAsync(
                                1,
                                image -> send(
                                        image.getKey(),
                                        image.getValue(),
                                        targets(peers.self(), image.getKey(), image.getValue(), servers)))
                        .run(system));
    }

    /** Of the servers that have an image, the one with the lowest address sends it to those that lack it and have room. */
    static List<String> targets(String self, String sha256, long sizeBytes, List<ImagePeers.Holdings> servers) {
        Optional<String> sender = servers.stream()
                .filter(server -> server.checksums().contains(sha256))
                .map(ImagePeers.Holdings::server)
                .min(Comparator.naturalOrder());
        return servers.stream()
                .filter(server -> sender.equals(Optional.of(self))
                        && !server.checksums().contains(sha256)
                        && server.roomBytes() >= sizeBytes)
                .map(ImagePeers.Holdings::server)
                .toList();
    }

    /** Never fails, so that one image does not hold up the rest. */
    private CompletableFuture<Done> send(String sha256, long sizeBytes, List<String> targets) {
        Optional<Path> file = targets.isEmpty() ? Optional.empty() : files.file(sha256);
        if (file.isEmpty()) {
            return completedFuture(Done.done());
        }
        LOG.info("Copying the image {} to {}", sha256, targets);
        String upload = UUID.randomUUID().toString();
        MessageDigest digest = Sha256.digest();
        var sending = FileIO.fromPath(file.get(), CHUNK_BYTES)
                .runWith(
                        peers.alsoTo(
                                targets,
                                upload,
                                sha256,
                                Sink.<ByteString>foreach(bytes -> digest.update(bytes.asByteBuffer()))),
                        system);
        return sending.first()
                .toCompletableFuture()
                .thenCompose(read -> {
                    if (!HexFormat.of().formatHex(digest.digest()).equals(sha256)) {
                        files.setAsideDamaged(sha256);
                    }
                    return sending.second().await(sizeBytes);
                })
                .thenCompose(outcomes -> {
                    outcomes.stream()
                            .filter(outcome -> outcome.fault() != null)
                            .forEach(outcome ->
                                    LOG.warn("A server did not take the image {}: {}", sha256, outcome.fault()));
                    return inventory.transact(tables -> tables.images().endUpload(upload));
                })
                .handle((ended, failure) -> {
                    if (failure != null) {
                        LOG.warn("Could not copy the image {}, and will try again: {}", sha256, failure.toString());
                    }
                    return Done.done();
                });
    }
}
