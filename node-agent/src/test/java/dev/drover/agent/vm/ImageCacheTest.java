package dev.drover.agent.vm;

import static dev.drover.agent.vm.TestHost.CONTENT;
import static dev.drover.agent.vm.TestHost.QUICK;
import static dev.drover.agent.vm.TestHost.SHA256;
import static dev.drover.agent.vm.TestHost.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageCacheTest {
    private static final Disk.Backing IMAGE = new Disk.Backing(SHA256, "raw", CONTENT.length);

    private VmFiles files;

    @BeforeEach
    void create(@TempDir Path dir) throws IOException {
        files = VmFiles.create(dir);
    }

    @Test
    void aDownloadThatBreaksOffIsTriedAgain() throws Exception {
        AtomicInteger tries = new AtomicInteger();
        ImageSource flaky =
                sha256 -> new ByteArrayInputStream(CONTENT, 0, tries.incrementAndGet() < 3 ? 2 : CONTENT.length);
        new ImageCache(files, flaky, QUICK).fetch(IMAGE);

        assertThat(files.image(SHA256)).hasBinaryContent(CONTENT);
        assertThat(Directories.list(files.images(), "*")).hasSize(1);
    }

    @Test
    void wrongBytesAreNotKept() throws IOException {
        Files.createFile(files.images().resolve("of-a-dead-agent.part"));
        ImageCache cache = new ImageCache(files, sha256 -> new ByteArrayInputStream(new byte[1 << 20]), QUICK);

        assertThatThrownBy(() -> cache.fetch(IMAGE)).hasMessageContaining("checksum");
        assertThat(files.images()).isEmptyDirectory();
    }

    @Test
    void aStalledDownloadFailsAndTheNextStartsAfresh() throws Exception {
        Timing impatient =
                new Timing(QUICK.retry(), QUICK.cloning(), QUICK.start(), Duration.ofMillis(20), QUICK.unusedImage());
        AtomicBoolean stalls = new AtomicBoolean(true);
        ImageSource source = sha256 ->
                stalls.get() ? new PipedInputStream(new PipedOutputStream()) : new ByteArrayInputStream(CONTENT);
        ImageCache cache = new ImageCache(files, source, impatient);

        assertThatThrownBy(() -> cache.fetch(IMAGE)).hasMessageContaining("no data came");
        until(() -> Directories.list(files.images(), "*").isEmpty());

        stalls.set(false);
        // A busy machine can look stalled to so impatient a cache.
        until(() -> catchThrowable(() -> cache.fetch(IMAGE)) == null);
        assertThat(files.image(SHA256)).exists();
    }

    @Test
    void anImageGoesOnlyAfterBackingNoDiskForAWhile() throws Exception {
        ImageCache cache = new ImageCache(files, sha256 -> new ByteArrayInputStream(CONTENT), QUICK);
        cache.fetch(IMAGE);
        Instant later = Instant.EPOCH.plus(QUICK.unusedImage());

        cache.sweep(Set::of, Instant.EPOCH);
        cache.sweep(() -> Set.of(SHA256), later);
        cache.sweep(Set::of, later);
        assertThat(files.image(SHA256)).exists();

        cache.sweep(Set::of, later.plus(QUICK.unusedImage()));
        assertThat(files.images()).isEmptyDirectory();
    }

    @Test
    void aChecksumIsNeverAPath() {
        assertThatThrownBy(() -> new Disk.Backing("../" + SHA256, "raw", 1))
                .isInstanceOf(IllegalArgumentException.class);
    }
}
