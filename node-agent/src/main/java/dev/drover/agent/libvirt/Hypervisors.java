package dev.drover.agent.libvirt;

import dev.drover.agent.host.Account;
import dev.drover.agent.work.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns the {@code --libvirt} setting into a hypervisor, or into the reason why there is none. */
public final class Hypervisors {
    static final String AUTO = "auto";
    public static final String PRIVATE = "private";
    static final String OFF = "off";
    public static final String SYSTEM = "qemu:///system";

    private static final Path SYSTEMD = Path.of("/run/systemd/system");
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
                .or(() -> KvmProbe.qemu().isPresent()
                        ? Optional.empty()
                        : lacking("qemu-system-x86_64", "qemu-system-x86 (on RHEL, qemu-kvm)"))
                .or(LibvirtLibrary::whyUnusable);
        if (lack.isPresent()) {
            return new NoHypervisor(lack.get());
        }
        if (!wanted.equals(AUTO) && !wanted.equals(PRIVATE)) {
            return Libvirt.open(new Daemon.External(wanted), ANSWER);
        }
        PrivateDaemon own = new PrivateDaemon(privateHome);
        if (wanted.equals(AUTO) && !own.wasStarted() && systemHasDaemon()) {
            // However slow it is, since a second daemon would run guests outside the site's confinement.
            return Libvirt.open(new Daemon.External(SYSTEM), ANSWER);
        }
        lack = lacking("libvirtd", "libvirt-daemon");
        return lack.isPresent() ? new NoHypervisor(lack.get()) : Libvirt.open(own, START_AND_ANSWER);
    }

    /** One for this account to use. It need not be running just now. */
    public static boolean systemHasDaemon() {
        Stream<String> enabled = Files.exists(SYSTEMD)
                ? Stream.of("libvirtd", "virtqemud")
                        .map(name -> "/etc/systemd/system/sockets.target.wants/" + name + ".socket")
                : Stream.empty();
        return Account.current().isRoot()
                && Stream.concat(Stream.of("/run/libvirt/libvirt-sock", "/run/libvirt/virtqemud-sock"), enabled)
                        .map(Path::of)
                        .anyMatch(Files::exists);
    }

    private static Optional<String> lacking(String program, String debianPackage) {
        return Programs.find(program).isPresent()
                ? Optional.empty()
                : Optional.of(program + " is not installed. Install the package " + debianPackage
                        + " and restart the agent.");
    }
}
