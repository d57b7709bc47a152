package dev.drover.agent.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsoleTest {
    private static final Instant NOW = Instant.parse("2026-03-01T12:00:00Z");

    @TempDir
    Path dev;

    private Path used(String device, long secondsAgo) throws IOException {
        Files.createDirectories(dev.resolve(device).getParent());
        Path file = Files.createFile(dev.resolve(device));
        return Files.setAttribute(file, "lastAccessTime", FileTime.from(NOW.minusSeconds(secondsAgo)));
    }

    @Test
    void theLatestTerminalOrInputDeviceCounts() throws IOException {
        used("tty", 1);
        used("pts/ptmx", 1);
        assertThat(new Console(dev, List.of()).idle(NOW)).isEmpty();
        used("tty2", 500);
        Console console = new Console(dev, List.of());
        assertThat(console.idle(NOW)).contains(Duration.ofSeconds(500));
        used("pts/7", 40);
        assertThat(console.idle(NOW)).contains(Duration.ofSeconds(40));
        used("input/event3", -5);
        assertThat(console.idle(NOW)).contains(Duration.ZERO);
    }

    @Test
    void chosenDevicesReplaceTheRest() throws IOException {
        used("tty1", 1);

        assertThat(new Console(dev, List.of(used("mine", 90), dev.resolve("unplugged"))).idle(NOW))
                .contains(Duration.ofSeconds(90));
    }
}
