package dev.drover.agent.libvirt;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeeperTest {
    @TempDir
    Path home;

    @Test
    void endsTheProbeThatADaemonLeftButNoProcessThatOnlyHasAnOldProbesPid() throws Exception {
        Process probe = new ProcessBuilder("sh", "-c", "read -r line", "/lib/qmp-new/qmp.pid").start();
        Process guest = new ProcessBuilder("sh", "-c", "read -r line").start();
        try {
            write("lib/libvirt/qemu/qmp-new/qmp.pid", probe.pid() + "\n");
            write("lib/libvirt/qemu/qmp-old/qmp.pid", guest.pid() + "\n");
            write("wanted", "");
            write("bin/id", "#!/bin/sh\necho 1000\n");
            write("bin/libvirtd", "#!/bin/sh\nrm wanted\n");
            Files.copy(PrivateDaemon.class.getResourceAsStream("keeper.sh"), home.resolve("keeper.sh"));

            Process keeper = new ProcessBuilder("sh", "-c", "chmod +x bin/*; PATH=bin:$PATH exec sh keeper.sh .")
                    .directory(home.toFile())
                    .start();

            assertThat(keeper.waitFor()).isZero();
            assertThat(probe.waitFor(30, TimeUnit.SECONDS)).isTrue();
            assertThat(guest.isAlive()).isTrue();
            assertThat(home.resolve("lib/libvirt/qemu")).isEmptyDirectory();
        } finally {
            probe.destroyForcibly();
            guest.destroyForcibly();
        }
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(home.resolve(name).getParent());
        Files.writeString(home.resolve(name), text);
    }
}
