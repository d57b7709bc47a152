package dev.drover.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A tmpfs that is unmounted when this is closed or the test's JVM dies. */
public final class SmallDisk implements AutoCloseable {
    private static final String HOLD = """
            mount -t tmpfs -o "size=$1" drover-test "$0" || exit
            echo mounted; read -r _
            umount --lazy "$0" && rmdir "$0"
            """;

    public final Path path = Files.createTempDirectory("drover-small-");
    private final Process holder;

    public SmallDisk(String size) throws IOException {
        holder = new ProcessBuilder("setsid", "sh", "-c", HOLD, path.toString(), size)
                .redirectErrorStream(true)
                .start();
        assertThat(holder.inputReader(UTF_8).readLine()).isEqualTo("mounted");
    }

    @Override
    public void close() throws IOException {
        holder.getOutputStream().close();
        Site.eventually().until(() -> !holder.isAlive());
        assertThat(path).doesNotExist();
    }
}
