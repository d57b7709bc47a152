package dev.drover.agent.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MountedFileSystemTest {
    private static final String MOUNTS = """
        /dev/sda1 / ext4 rw 0 0
        systemd-1 /mnt/old\\040vms autofs rw 0 0
        filer:/a /mnt/old\\040vms nfs rw,vers=3,local_lock=none 0 0
        filer:/b /mnt/unlocked nfs rw,vers=3,nolock,local_lock=all 0 0
        filer:/c /mnt/new nfs4 rw,vers=4.2,local_lock=none 0 0
        """;

    @ParameterizedTest
    @CsvSource({
        "/mnt/old vms/disk, nfs, true",
        "/mnt/unlocked, nfs, false",
        "/mnt/new/disk, nfs4, false",
        "/mnt/newer, ext4, false"
    })
    void onlyNfs3WithLocksKeepsThoseOfADeadHost(Path path, String type, boolean keeps) {
        MountedFileSystem found = MountedFileSystem.of(path, MOUNTS);
        assertThat(found.type()).isEqualTo(type);
        assertThat(found.keepsLocksOfTheDead()).isEqualTo(keeps);
    }
}
