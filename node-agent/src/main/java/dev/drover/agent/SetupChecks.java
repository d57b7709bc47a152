package dev.drover.agent;

import dev.drover.agent.host.KernelFiles;
import dev.drover.agent.host.MountedFileSystem;
import dev.drover.protocol.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What a site can get wrong about a host that runs jobs. It asks only the kernel, so it never waits. */
final class SetupChecks {
    private static final Path ACTIVE_UNITS = Path.of("/run/systemd/units");

    private final String host;
    private final List<Finding> lasting = new ArrayList<>();

    SetupChecks(String host, Path tmpDir) throws IOException {
        this.host = host;
        if (MountedFileSystem.of(tmpDir).type().equals("tmpfs")) {
            lasting.add(new Finding.Check(host, "scratch")
                    .warning(
                            "Jobs' TMPDIRs are in " + tmpDir
                                    + ", which is a tmpfs, so what they write there counts as their memory.",
                            "Give the agent a --tmp-dir on a disk."));
        }
        boolean lockingIsLimited = KernelFiles.field(Path.of("/proc/self/limits"), "Max locked memory")
                .filter(limits -> !limits.contains("unlimited"))
                .isPresent();
        if (lockingIsLimited && Files.exists(Path.of("/dev/infiniband"))) {
            lasting.add(new Finding.Check(host, "limits")
                    .warning(
                            "It has InfiniBand, but no job may lock more memory than the agent, whose limit is low.",
                            "Start the agent with LimitMEMLOCK=infinity, as its own unit does."));
        }
    }

    /** Only what is amiss. */
    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>(lasting);
        // An update renames a new file over the old, which the kernel then shows under a name that leads nowhere.
        if (ProcessHandle.current()
                .info()
                .command()
                .filter(java -> java.endsWith(" (deleted)"))
                .isPresent()) {
            findings.add(new Finding.Check(host, "java")
                    .warning(
                            "Java has been updated, and the agent still runs the old one.",
                            "Restart the agent, which disturbs no work."));
        }
        if (isActive("drover-agent.service") && !isActive("drover-shutdown.service")) {
            findings.add(new Finding.Check(host, "shutdown")
                    .warning(
                            "drover-shutdown.service is not active, so a reboot would cut guests off and leave leases to expire.",
                            "Install this version's units, and run systemctl start drover-shutdown."));
        }
        return findings;
    }

    private static boolean isActive(String unit) {
        return Files.isSymbolicLink(ACTIVE_UNITS.resolve("invocation:" + unit));
    }
}
