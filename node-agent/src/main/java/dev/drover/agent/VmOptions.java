package dev.drover.agent;

import static dev.drover.agent.Flags.require;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.Share;
import dev.drover.agent.vm.VmSettings;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.VmSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how VMs run. */
final class VmOptions {
    private static final Pattern DATASTORE = Pattern.compile("([^=]*)=(.+?)(,unsafe-migration)?");
    private static final Pattern PORTS = Pattern.compile("(\\d{1,5})(?:-(\\d{1,5}))?");

    enum Accelerator {
        AUTO,
        KVM,
        TCG
    }

    enum LeanStart {
        AUTO,
        ON,
        OFF
    }

    @Option(names = "--accelerator", paramLabel = "auto|kvm|tcg", description = "How to run VMs (default: auto).")
    Accelerator accelerator = Accelerator.AUTO;

    @Option(names = "--libvirt", paramLabel = "auto|private|off|URI", description = "Which libvirtd (default: auto).")
    String libvirt = "auto";

    @Option(
            names = "--datastore",
            paramLabel = "NAME=PATH[,unsafe-migration]",
            description = "A directory for VMs' disks that other hosts mount too. May be repeated.")
    List<String> datastores = new ArrayList<>();

    @Option(
            names = "--lean-start",
            paramLabel = "auto|on|off",
            description = "Start VMs without libvirt's survey of CPU features (default: auto, which is on under TCG).")
    LeanStart leanStart = LeanStart.AUTO;

    @Option(
            names = "--cpu-overcommit",
            paramLabel = "RATIO",
            description = "Give VMs this many CPUs for each one offered (default: 1).")
    double cpuOvercommit = 1;

    @Option(
            names = "--disk-overcommit",
            paramLabel = "RATIO",
            description = "Let VMs' disks add up to this many times a datastore's size (default: 2).")
    double diskOvercommit = 2;

    @Option(
            names = "--vm-starts",
            paramLabel = "N",
            description = "Start this many VMs at once (default: two for each core, from 4 to 16).")
    int starts = Math.min(16, Math.max(4, 2 * Runtime.getRuntime().availableProcessors()));

    @Option(
            names = "--migration-address",
            paramLabel = "HOST",
            description = "Receive migrating VMs and jobs' steps here (default: the address that reaches the servers).")
    @Nullable
    String migrationAddress;

    @Option(
            names = "--migration-ports",
            paramLabel = "A-B",
            description = "Receive them on the first of these ports that is free (default: ${DEFAULT-VALUE}).")
    String migrationPorts = "49152-49215";

    VmSettings settings() {
        require(cpuOvercommit >= 1 && cpuOvercommit <= 100, "--cpu-overcommit is out of range.", "Give 1 to 100.");
        require(
                diskOvercommit >= 0.1 && diskOvercommit <= 100,
                "--disk-overcommit is out of range.",
                "Give 0.1 to 100.");
        require(starts >= 1 && starts <= 128, "--vm-starts is out of range.", "Give 1 to 128.");
        List<Share> shares = datastores.stream().map(VmOptions::share).toList();
        require(
                shares.stream().map(Share::name).distinct().count() == shares.size(),
                "--datastore gives one name twice.",
                "Give each once.");
        require(
                shares.stream().map(Share::path).distinct().count() == shares.size(),
                "--datastore gives one path twice.",
                "Give each its own directory.");
        return new VmSettings(
                libvirt, word(accelerator), shares, word(leanStart), cpuOvercommit, diskOvercommit, starts, incoming());
    }

    /** The directory is not looked at here, as a mount that hangs must not keep the agent from starting. */
    private static Share share(String text) {
        Matcher parts = DATASTORE.matcher(text.strip());
        require(parts.matches(), "--datastore '" + text + "' is not NAME=PATH.", "Write it like shared=/mnt/vms.");
        String name = Checks.label("--datastore", parts.group(1));
        Path path = Path.of(parts.group(2));
        require(
                !name.equals(VmSpec.LOCAL),
                "--datastore cannot be named local, which is the agent's own.",
                "Choose another name.");
        require(
                path.isAbsolute(),
                "--datastore " + name + " has a path that is not absolute.",
                "Write it like shared=/mnt/vms.");
        require(
                !parts.group(2).contains(","),
                "--datastore " + name + " has an unknown option.",
                "Only ,unsafe-migration may follow the path.");
        return new Share(name, path.normalize(), parts.group(3) != null);
    }

    private VmSettings.Incoming incoming() {
        Matcher range = PORTS.matcher(migrationPorts.strip());
        require(range.matches(), "--migration-ports is not a range of ports.", "Write it like 49152-49215.");
        int first = Integer.parseInt(range.group(1));
        int last = Integer.parseInt(requireNonNullElse(range.group(2), range.group(1)));
        require(
                first >= 1 && first <= last && last <= 65535,
                "--migration-ports is out of range.",
                "Give ports from 1 to 65535, the lower first.");
        require(
                migrationAddress == null || !migrationAddress.matches("[\\s0.:\\[\\]]*"),
                "--migration-address is not an address that another host can dial.",
                "Give one of this host's own.");
        return new VmSettings.Incoming(migrationAddress, first, last);
    }

    private static String word(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
