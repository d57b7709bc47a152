package dev.drover.agent.sanlock;

import static dev.drover.agent.sanlock.Storage.MIB;
import static dev.drover.agent.sanlock.Storage.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Native;
import dev.drover.agent.sanlock.LeaseException.Kind;
import dev.drover.protocol.api.lockspace.LeaseArea;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirectDiskTest {
    private static final Duration SHORT = Duration.ofMillis(20);
    private static final Duration LONG = Duration.ofSeconds(30);

    @TempDir
    Path directory;

    interface Fcntl extends Library {
        int fcntl(int descriptor, int command, Object... arguments) throws LastErrorException;
    }

    @Test
    void oneSmallSectorIsWrittenWithoutItsNeighbours() throws Exception {
        LeaseArea area = area("file");
        try (Disk disk = new DirectDisk(area)) {
            disk.write(512, filled(7), LONG);
            assertThat(disk.read(0, 512, 4, 2, LONG)).containsExactly(0, 0, 7, 7, 0, 0, 0, 0);
            assertThat(disk.read(MIB - 512, 512, 4, 2, LONG)).hasSize(2);
        }
    }

    @Test
    void aStalledAreaHoldsUpNobodyAndKeepsItsWritesInOrder() throws Exception {
        LeaseArea area = area("stalled");
        int stall = stall(area);
        try (Disk disk = new DirectDisk(area);
                Disk again = new DirectDisk(area);
                Disk other = new DirectDisk(area("other"))) {
            try {
                assertFails(Kind.IO, () -> disk.write(0, filled(1), SHORT), area.path(), "no answer within 20 ms");
                assertFails(Kind.IO, () -> again.write(0, filled(2), SHORT), "an earlier call");
                assertFails(Kind.IO, () -> again.awaitWrites(SHORT), "an earlier call");
                for (int read = 0; read < 10; read++) {
                    assertFails(
                            Kind.IO, () -> disk.read(0, 512, 1, 1, SHORT), read < 2 ? "no answer" : "an earlier call");
                }
                other.write(0, filled(3), LONG);
            } finally {
                Libc.C.close(stall);
            }

            again.write(512, filled(4), LONG);
            assertThat(again.read(0, 512, 2, 1, LONG))
                    .as("the abandoned write landed, and the refused one did not")
                    .containsExactly(1, 4);
        }
        await().until(() -> openFiles() == 0);
    }

    /** While a kernel lease is held on a file, opening it for writing blocks. */
    private static int stall(LeaseArea area) {
        int setSignal = 10;
        int ignoredSignal = 28;
        int setLease = 1024;
        Fcntl c = Native.load("c", Fcntl.class);
        int descriptor = Libc.C.open((area.path() + "\0").getBytes(UTF_8), Libc.CLOSE_ON_EXEC);
        c.fcntl(descriptor, setSignal, ignoredSignal);
        c.fcntl(descriptor, setLease, 0);
        return descriptor;
    }

    private long openFiles() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors
                    .filter(link -> {
                        try {
                            return Files.readSymbolicLink(link).startsWith(directory);
                        } catch (IOException closed) {
                            return false;
                        }
                    })
                    .count();
        }
    }

    private LeaseArea area(String name) throws IOException {
        return new LeaseArea(Files.write(directory.resolve(name), new byte[MIB]).toString(), 0);
    }

    private static byte[] filled(int value) {
        byte[] sector = new byte[512];
        Arrays.fill(sector, (byte) value);
        return sector;
    }
}
