package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.CONTENT;
import static dev.drover.agent.vm.TestHost.QUICK;
import static dev.drover.agent.vm.TestHost.SHA256;
import static dev.drover.agent.vm.TestHost.names;
import static dev.drover.agent.vm.TestHost.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Disk;
import dev.drover.agent.disk.ImageCache;
import dev.drover.agent.disk.ImageSweeper;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageCacheTest {
    private static final Disk.Image IMAGE = new Disk.Image(SHA256, "raw", CONTENT.length);
    private static final Instant LATER = Instant.EPOCH.plus(QUICK.unusedImage());

    private final FakeCluster cluster = new FakeCluster();
    private final ImageSweeper sweeper = new ImageSweeper("here", QUICK.unusedImage());
    private final ImageCache cache = new ImageCache(sweeper.draftPrefix(), cluster, QUICK);
    private Datastore store;

    @BeforeEach
    void create(@TempDir Path dir) {
        store = new Datastore(dir, null, false);
    }

    @Test
    void aDownloadThatBreaksOffIsTriedAgain() throws Exception {
        cluster.source = () -> new ByteArrayInputStream(CONTENT, 0, cluster.fetches.get() < 3 ? 2 : CONTENT.length);

        cache.fetch(store, IMAGE);

        assertThat(store.image(SHA256)).hasBinaryContent(CONTENT);
        assertThat(names(store.images())).hasSize(1);
    }

    @Test
    void wrongBytesAreNotKept() {
        cluster.source = () -> new ByteArrayInputStream(new byte[1 << 20]);

        assertThatThrownBy(() -> cache.fetch(store, IMAGE)).hasMessageContaining("checksum");
        assertThat(store.images()).isEmptyDirectory();
    }

    @Test
    void aStalledDownloadFailsAndTheNextStartsAfresh() throws Exception {
        ImageCache impatient = new ImageCache("here", cluster, TestHost.timing(QUICK.work(), Duration.ofMillis(20)));
        cluster.source = () -> new PipedInputStream(new PipedOutputStream());

        assertThatThrownBy(() -> impatient.fetch(store, IMAGE)).hasMessageContaining("no data came");
        until(() -> names(store.images()).isEmpty());

        cluster.source = () -> new ByteArrayInputStream(CONTENT);
        // A busy machine can look stalled to so impatient a cache.
        until(() -> catchThrowable(() -> impatient.fetch(store, IMAGE)) == null);
        assertThat(store.image(SHA256)).exists();
    }

    @Test
    void anImageThatAnotherHostFetchedFirstIsNotReplaced() throws Exception {
        cluster.source = () -> {
            Files.writeString(store.image(SHA256), "theirs");
            return new ByteArrayInputStream(CONTENT);
        };

        cache.fetch(store, IMAGE);

        assertThat(store.image(SHA256)).hasContent("theirs");
        assertThat(names(store.images())).hasSize(1);
    }

    @Test
    void anImageGoesOnlyAfterBackingNoDiskForAWhile() throws Exception {
        cache.fetch(store, IMAGE);
        Files.createDirectories(store.home("1"));
        sweeper.sweep(store, Instant.EPOCH);
        Files.createFile(store.use("1", SHA256));
        sweeper.sweep(store, LATER);
        Files.delete(store.use("1", SHA256));
        sweeper.sweep(store, LATER);
        assertThat(store.image(SHA256)).exists();

        sweeper.sweep(store, LATER.plus(QUICK.unusedImage()));
        assertThat(store.images()).isEmptyDirectory();
    }

    @Test
    void anImageThatWasSetAsideComesBackForAClone() throws Exception {
        cache.fetch(store, IMAGE);
        Files.move(store.image(SHA256), store.image(SHA256 + ".unused"));
        Files.createDirectories(store.home("1"));
        Files.createFile(store.use("1", SHA256));

        sweeper.sweep(store, LATER);

        assertThat(names(store.images())).containsExactly(SHA256);
    }

    @Test
    void onlyDeadDownloadsAreSwept() throws IOException {
        Files.createDirectories(store.images());
        for (String name : List.of("here-dead", sweeper.draftPrefix(), "there-busy", "there-dead")) {
            Files.createFile(store.image(name + ".part"));
        }
        Files.setLastModifiedTime(store.image("there-dead.part"), FileTime.from(Instant.EPOCH));

        sweeper.sweep(store, Instant.now());

        assertThat(names(store.images())).containsExactlyInAnyOrder(sweeper.draftPrefix() + ".part", "there-busy.part");
    }

    @Test
    void aChecksumIsNeverAPath() {
        assertThatThrownBy(() -> new Disk.Image("../" + SHA256, "raw", 1)).isInstanceOf(IllegalArgumentException.class);
    }
}
