package dev.drover.agent.job.container;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.agent.host.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContainerCacheTest {
    @TempDir
    Path tmp;

    private long age;

    private Path fetched(ContainerCache cache, String owner, String image, int bytes) throws IOException {
        Path file = Files.write(cache.fileFor(owner, image), new byte[bytes]);
        return Files.setLastModifiedTime(
                Files.setAttribute(file, "unix:mode", 0700), FileTime.fromMillis(1000 * ++age));
    }

    @Test
    void itDropsWhatIsUnfinishedOrOldestAndNothingInUse() throws IOException {
        ContainerCache cache = new ContainerCache(tmp, Path.of("/data"), 100);
        Path used = fetched(cache, "ada", "used", 500);
        fetched(cache, "ada", "old", 60);
        Path recent = fetched(cache, "ada", "recent", 60);
        fetched(cache, "ada", "huge", 101);
        Files.createFile(cache.fileFor("ada", "unfinished"));

        new ContainerCache(tmp, Path.of("/data"), 100).trim(Set.of(used.toString()));

        assertThat(used.getParent().toFile().listFiles()).containsExactlyInAnyOrder(used.toFile(), recent.toFile());
    }

    @Test
    void theUserWithTheMostLosesFirst() throws IOException {
        assumeTrue(Account.current().isRoot(), "Only root can give files away.");
        ContainerCache cache = new ContainerCache(tmp, Path.of("/data"), 100);
        Path ofBob = Files.setAttribute(fetched(cache, "bob", "same", 30), "unix:uid", 2002);
        fetched(cache, "ada", "same", 40);
        Path recent = fetched(cache, "ada", "recent", 40);

        cache.trim(Set.of());

        assertThat(ofBob.getParent().toFile().listFiles()).containsExactlyInAnyOrder(ofBob.toFile(), recent.toFile());
    }
}
