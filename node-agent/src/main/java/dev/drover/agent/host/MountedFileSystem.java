package dev.drover.agent.host;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The file system that a path is on. The JDK tells its type, and not its options. */
public record MountedFileSystem(String type, List<String> options) {
    public static MountedFileSystem of(Path path) throws IOException {
        return of(
                path.toRealPath(),
                KernelFiles.read(Path.of("/proc/self/mounts")).orElse(""));
    }

    /** Of the mounts above the path, a later one hides each earlier one. */
    static MountedFileSystem of(Path real, String mounts) {
        return mounts.lines()
                .map(line -> line.split(" ", -1))
                .filter(fields -> real.startsWith(OwnCgroups.unescape(fields[1])))
                .reduce((earlier, later) -> later[1].equals("/") && !earlier[1].equals("/") ? earlier : later)
                .map(fields -> new MountedFileSystem(fields[2], List.of(fields[3].split(",", -1))))
                .orElse(new MountedFileSystem("unknown", List.of()));
    }

    /** NFS before version 4 keeps a dead client's locks until that client is back. */
    public boolean keepsLocksOfTheDead() {
        return type.equals("nfs")
                && options.stream().noneMatch(List.of("nolock", "local_lock=all", "local_lock=posix")::contains);
    }
}
