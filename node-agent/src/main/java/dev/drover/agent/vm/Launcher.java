package dev.drover.agent.vm;

import dev.drover.protocol.api.VmSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Boots domains, a bounded number at once: beyond a few for each core, more only makes every start slower. */
final class Launcher {
    private final Semaphore turns =
            new Semaphore(Math.min(16, Math.max(4, 2 * Runtime.getRuntime().availableProcessors())), true);
    private final VmFiles files;
    private final Hypervisor hypervisor;
    private final DomainXml domains;

    Launcher(VmFiles files, Hypervisor hypervisor, DomainXml domains) {
        this.files = files;
        this.hypervisor = hypervisor;
        this.domains = domains;
    }

    void boot(String id, VmSpec spec, List<Disk> disks) throws IOException, InterruptedException {
        // Made here, or a system daemon would make it as root and the agent could not read it.
        Files.write(files.console(id), new byte[0], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        turns.acquire();
        try {
            hypervisor.start(domains.name(id), domains.describe(id, spec, disks));
        } finally {
            turns.release();
        }
    }
}
