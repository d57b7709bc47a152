package dev.drover.agent.libvirt;

import dev.drover.agent.work.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the {@code --libvirt} setting into a hypervisor, or into the reason why there is none. */
public final class Hypervisors {
    static final String AUTO = "auto";
    public static final String PRIVATE = "private";
    static final String OFF = "off";

    private static final Logger LOG = LoggerFactory.getLogger(Hypervisors.class);
    private static final String SYSTEM = "qemu:///system";
    private static final List<Path> SYSTEM_SOCKETS =
            List.of(Path.of("/run/libvirt/libvirt-sock"), Path.of("/run/libvirt/virtqemud-sock"));
    private static final Duration ANSWER = Duration.ofSeconds(5);
    private static final Duration START_AND_ANSWER = Duration.ofSeconds(10);

    private Hypervisors() {}

    /** Keeps to the daemon {@code inUse}, which may still run guests of an earlier agent. Any other would call them gone. */
    public static Hypervisor open(Path privateHome, String setting, Optional<String> inUse)
            throws InterruptedException {
        if (setting.equals(OFF)) {
            return new NoHypervisor("VMs are turned off on this host. Start its agent without --libvirt off.");
        }
        String wanted = setting.equals(AUTO) ? inUse.orElse(AUTO) : setting;
        if (inUse.isPresent() && !inUse.get().equals(wanted)) {
            return new NoHypervisor("VMs may still run under another libvirt daemon. Start the agent with --libvirt "
                    + inUse.get() + " and stop them before changing that setting.");
        }
        Optional<String> lack = lacking("qemu-img", "qemu-utils")
                .or(() -> lacking(KvmProbe.QEMU, "qemu-system-x86"))
                .or(LibvirtLibrary::whyUnusable);
        if (lack.isPresent()) {
            return new NoHypervisor(lack.get());
        }
        if (!wanted.equals(AUTO) && !wanted.equals(PRIVATE)) {
            return Libvirt.open(new Daemon.External(wanted), ANSWER);
        }
        PrivateDaemon own = new PrivateDaemon(privateHome);
        if (wanted.equals(AUTO) && !own.wasStarted() && SYSTEM_SOCKETS.stream().anyMatch(Files::exists)) {
            Libvirt system = Libvirt.open(new Daemon.External(SYSTEM), ANSWER);
            if (system.whyUnusable() == null) {
                return system;
            }
            LOG.info("Using a private libvirtd. {}", system.whyUnusable());
            system.close();
        }
        lack = lacking("libvirtd", "libvirt-daemon");
        return lack.isPresent() ? new NoHypervisor(lack.get()) : Libvirt.open(own, START_AND_ANSWER);
    }

    private static Optional<String> lacking(String program, String debianPackage) {
        return Programs.find(program).isPresent()
                ? Optional.empty()
                : Optional.of(program + " is not installed. Install the package " + debianPackage
                        + " and restart the agent.");
    }
}
