package dev.drover.agent.work;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PidFileTest {
    /** The kernel frees its memory before it closes its socket, and much memory makes that gap long. */
    private static final String LISTENER = """
            import mmap, signal, socket
            memory = mmap.mmap(-1, 1 << 29, flags=mmap.MAP_PRIVATE)
            memory.madvise(mmap.MADV_NOHUGEPAGE)
            memory[::4096] = bytes(1 << 17)
            listener = socket.create_server(("127.0.0.1", 0))
            print(listener.getsockname()[1], flush=True)
            signal.pause()
            """;

    @Test
    void aStoppedHelpersPortIsFree(@TempDir Path dir) throws IOException, InterruptedException {
        Process helper = new ProcessBuilder("python3", "-c", LISTENER, dir.toString()).start();
        try {
            int port = Integer.parseInt(helper.inputReader().readLine());
            PidFile file = new PidFile(Files.writeString(dir.resolve("pid"), helper.pid() + "\n"), dir.toString());
            assertThat(file.pid()).contains(helper.pid());

            file.stop();

            try (ServerSocket next = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                assertThat(next.getLocalPort()).isEqualTo(port);
            }
        } finally {
            helper.destroyForcibly();
        }
    }
}
