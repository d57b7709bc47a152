package dev.drover.agent.libvirt;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QemuLogTest {
    @ParameterizedTest
    @CsvSource({
        "terminating on signal 15 from pid 1 (/sbin/init), true",
        "terminating on signal 15 from pid 999999999 (<unknown process>), true",
        "terminating on signal 15, true",
        "terminating on signal 15 from pid 999999999 (/usr/sbin/libvirtd), false",
        "terminating on signal 15 from pid 999999999 (virtqemud), false",
        "nothing, false"
    })
    void onlyTheLatestBootCounts(String line, boolean outside, @TempDir Path dir) throws IOException {
        Path log = Files.writeString(
                dir.resolve("log"), "qemu: terminating on signal 1\n12:00: starting up libvirt\nqemu: " + line + "\n");
        assertThat(QemuLog.showsOutsideSignal(log)).isEqualTo(outside);
    }
}
