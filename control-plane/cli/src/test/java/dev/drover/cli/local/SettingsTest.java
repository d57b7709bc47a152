package dev.drover.cli.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Terminal;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsTest {
    @TempDir
    Path root;

    @Test
    void settingsAreRememberedUntilSetToAuto() throws IOException {
        DataDir dir = new DataDir(root);
        DataDir.save(
                dir.settings(),
                Settings.DEFAULT
                        .changedBy(Document.empty()
                                .with("cpus", "4")
                                .with("libvirt", "off")
                                .with("maxProcesses", "9"))
                        .values());

        Settings next = Settings.load(dir).changedBy(Document.empty().with("cpus", "auto"));

        assertThat(next.agent().options())
                .containsSequence("--libvirt", "off")
                .containsSequence("--max-processes", "9")
                .doesNotContain("--cpus");
        assertThat(next.server()).isEqualTo(Settings.DEFAULT.server());
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(dir.settings())))
                .isEqualTo("rw-------");
    }

    @Test
    void aDatabasePasswordStaysOffTheCommandLine() {
        Daemon.Launch server = Settings.DEFAULT
                .changedBy(Document.empty().with("databaseUrl", "postgresql://u:secret@localhost/d"))
                .server();

        assertThat(server.options()).noneMatch(option -> option.contains("secret"));
        assertThat(server.variables()).containsKey("DROVER_DATABASE_URL");
    }

    @Test
    void settingsFromANewerVersionAreRefused() throws IOException {
        DataDir dir = new DataDir(root);
        Files.writeString(dir.settings(), "{\"version\": 2, \"port\": \"7420\"}");

        assertThatThrownBy(() -> Settings.load(dir)).hasMessageContaining("newer Drover");
    }

    @Test
    void aReusedPidIsNeverSignalled() throws IOException {
        DataDir dir = new DataDir(root);
        dir.create();
        Process bystander = new ProcessBuilder("cat").start();
        try {
            Files.writeString(dir.run("server.pid"), bystander.pid() + "\n");
            Files.writeString(dir.run("postgres.pid"), bystander.pid() + "\n");
            Files.createFile(dir.run("server.lock"));

            assertThat(LocalCluster.down(
                            dir,
                            new Terminal(
                                    OutputStream.nullOutputStream(), OutputStream.nullOutputStream(), false, false)))
                    .isTrue();
            assertThat(bystander.isAlive()).isTrue();
        } finally {
            bystander.destroy();
        }
    }

    @Test
    void datastoresArePassedOnOneByOneUntilForgotten() throws IOException {
        DataDir dir = new DataDir(root);
        DataDir.save(
                dir.settings(),
                Settings.DEFAULT
                        .changedBy(Document.empty()
                                .with("datastore", List.of("a=/x", "b=/y,z"))
                                .with("leanStart", "off"))
                        .values());

        assertThat(Settings.load(dir).agent().options())
                .containsSequence("--datastore", "a=/x", "--datastore", "b=/y,z", "--lean-start", "off");
        assertThat(Settings.load(dir)
                        .changedBy(Document.empty().with("datastore", "auto"))
                        .agent()
                        .options())
                .doesNotContain("--datastore");
    }
}
