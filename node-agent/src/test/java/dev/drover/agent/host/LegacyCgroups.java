package dev.drover.agent.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Makes a hybrid host look like a v1 one. */
public final class LegacyCgroups {
    private LegacyCgroups() {}

    public static Cgroups open() throws IOException {
        OwnCgroups own = OwnCgroups.parse(
                Files.readString(Path.of("/proc/self/cgroup")), Files.readString(Path.of("/proc/self/mountinfo")));
        return Cgroups.open(new OwnCgroups(null, own.byController()), "drover-test-" + UUID.randomUUID());
    }
}
