package dev.drover.agent.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.disk.GuestAccounts;
import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.HostFault;
import dev.drover.agent.work.PidFile;
import dev.drover.agent.work.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The directory in which one guest's QEMU and TPM have their sockets. It is under libvirtd's /run/libvirt, which is short, and which a
 * private daemon sees at another path than its agent does.
 */
record GuestSockets(Path forAgent, Path forDaemon) {
    private static final String TPM = "tpm.sock";
    private static final Duration DEADLINE = Duration.ofSeconds(30);

    static GuestSockets of(Hypervisor hypervisor, String domain) throws IOException {
        Hypervisor.Endpoint daemon = hypervisor.endpoint();
        Path run = requireNonNull(daemon.socket().getParent());
        return new GuestSockets(
                run.resolve(domain), (daemon.session() ? run : Path.of("/run/libvirt")).resolve(domain));
    }

    static boolean canEmulateTpm() {
        return Programs.find("swtpm").isPresent();
    }

    Path tpm() {
        return forDaemon.resolve(TPM);
    }

    void make(GuestAccounts accounts, String id) throws IOException, InterruptedException {
        remove();
        accounts.newDirectory(id, forAgent);
    }

    /**
     * It runs as the VM, and ends with its QEMU. libvirt's own would keep the state on this host, and lock it against a migration's
     * target. This one keeps it in a file beside the disks.
     */
    void startTpm(GuestAccounts accounts, String id, Path state) throws IOException, InterruptedException {
        // The VM may not pass through the directories above, so it is started in this one.
        List<String> command = new ArrayList<>(List.of("env", "--chdir=" + forAgent));
        command.addAll(accounts.wrapper(id));
        command.addAll(List.of(
                "swtpm",
                "socket",
                "--tpm2",
                "--daemon",
                "--terminate",
                "--tpmstate",
                "backend-uri=file://" + state + ",mode=0600",
                "--ctrl",
                "type=unixio,path=" + TPM,
                "--pid",
                "file=" + pidFile().file().getFileName()));
        Programs.Result result = Programs.run(command, Map.of(), DEADLINE);
        if (result.exitCode() != 0) {
            throw new HostFault("it cannot emulate a TPM", "swtpm did not start: " + result.output());
        }
    }

    void remove() throws IOException, InterruptedException {
        pidFile().stop();
        Directories.remove(forAgent);
    }

    private PidFile pidFile() {
        String name = forAgent.getFileName() + ".pid";
        return new PidFile(forAgent.resolve(name), "file=" + name);
    }
}
